"""Each way to install dcl builds and runs a job outside the checkout, in paths with spaces."""

import os
import re
import shutil
from pathlib import Path

import pytest

from harness import BUILD, ROOT, execute, read_datasets, run


def call(*command, env=None):
    return execute(command, env=env, timeout=1800).succeeded().stdout


@pytest.fixture
def project(tmp_path):
    return shutil.copytree(Path(__file__).parent / "consumer", tmp_path / "my project")


def terms():
    return list(read_datasets("series.h5")["terms"])


def assert_the_command_works(prefix, project):
    dcl = prefix / "bin/dcl"
    assert "cpu" in call(dcl, "devices").lower()
    call(dcl, "run", project / "series.dcl", "-n", 2, env={"XDG_CACHE_HOME": str(Path.cwd())})
    assert terms() == [100, 103, 106, 109]
    Path("k.cu").write_text("__global__ void k(float* a) { a[threadIdx.x] = 1; }")
    assert "// kernel k\n" in call(dcl, "translate", "k.cu", env={"DCL_NVCC": "clang"})
    assert os.access(prefix / "libexec/dcl/dcl-calibrate", os.X_OK)
    listed = execute([prefix / "bin/dcl", "exec", "--", "clinfo", "--list"]).succeeded()
    assert "dcl on 1 rank" in listed.stdout


def assert_the_job_builds_and_follows_its_includes(project, build, env=None):
    def terms_after_building():
        call("cmake", "--build", build, "--target", "series", "--parallel", 2, env=env)
        run(build / "series", 2).succeeded()
        return terms()

    assert terms_after_building() == [100, 107, 114, 121, 128]
    (project / "first.h").write_text("#define FIRST 200\n")
    assert terms_after_building() == [200, 207, 214, 221, 228]


def test_an_installation_works_after_it_is_moved(project, tmp_path):
    call("cmake", "--install", BUILD, "--prefix", tmp_path / "first place")
    prefix = (tmp_path / "first place").rename(tmp_path / "second place")
    for file in prefix.glob("lib/**/*"):
        if file.suffix in {".txt", ".cmake"}:
            # Some builds keep the libraries that they use in these folders.
            text = re.sub(f"{re.escape(str(BUILD))}/(env|module)/", "", file.read_text())
            assert str(ROOT) not in text

    assert_the_command_works(prefix, project)
    build = project / "build"
    call("cmake", "-S", project, "-B", build, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    assert_the_job_builds_and_follows_its_includes(project, build)


def packages_brought_by(depends):
    """These packages and all that they depend on, as far as they are installed here."""
    listing = call("dpkg-query", "-W", "-f", "${Package} ${Depends}, ${Pre-Depends}\n")
    needs = dict(line.split(" ", 1) for line in listing.splitlines())
    brought, pending = set(), [depends]
    while pending:
        for name in set(re.findall(r"(?:^|, )([a-z0-9][a-z0-9+.-]+)", pending.pop())) - brought:
            brought.add(name)
            pending.append(needs.get(name, ""))
    return brought


@pytest.mark.exhaustive
def test_the_debian_package_works_and_depends_on_all_that_a_job_links(project, tmp_path):
    call("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path / "package")
    (package,) = (tmp_path / "package").glob("dcl_*.deb")
    call("dpkg", "-x", package, tmp_path / "unpacked here")
    prefix = tmp_path / "unpacked here/usr"
    assert_the_command_works(prefix, project)

    brought = packages_brought_by(call("dpkg-deb", "--field", package, "Depends"))
    assert {"g++", "openmpi-bin", "libclang-cpp15"} <= brought
    link_line = (prefix / "lib/dcl/link_line.txt").read_text().splitlines()
    libraries = [word for word in link_line if word.startswith("/")]
    assert libraries
    for ownership in call("dpkg-query", "--search", *libraries).splitlines():
        assert ownership.split(":")[0] in brought, ownership


def repository_of_the_working_tree(folder):
    listing = call("git", "-C", ROOT, "ls-files", "-z", "-co", "--exclude-standard")
    for name in listing.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    isolated = {"GIT_CONFIG_GLOBAL": os.devnull}
    call(*git, "init", "--initial-branch=main", env=isolated)
    call(*git, "add", "--all", env=isolated)
    call(*git, "commit", "--message=Snapshot", env=isolated)
    return folder


@pytest.mark.exhaustive
def test_fetch_content_builds_a_job_from_a_git_url(project, tmp_path):
    repository = repository_of_the_working_tree(tmp_path / "repository")
    clone = tmp_path / "fetched here/dcl-src"
    # The user's own compiler cache, not the tests' cache folder.
    env = {"CCACHE_BASEDIR": str(clone), "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME")}
    options = [
        *("-S", project, "-G", "Ninja"),
        f"-DDCL_REPOSITORY={repository.as_uri()}",
        f"-DFETCHCONTENT_BASE_DIR={clone.parent}",
        "-DCMAKE_BUILD_TYPE=Release",
        "-DCMAKE_CXX_COMPILER_LAUNCHER=ccache",
        "-DDCL_WARNINGS_AS_ERRORS=ON",
    ]
    call("cmake", *options, "-B", project / "build", env=env)

    # Seen from a build folder inside the clone, every source has the relative path that it has in
    # the checkout. ccache then knows them all, which saves compiling dcl a second time.
    call("cmake", *options, "-B", clone / "build", env=env)
    assert_the_job_builds_and_follows_its_includes(project, clone / "build", env)
