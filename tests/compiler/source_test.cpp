#include <catch2/catch.hpp>

#include "compiler/edits/kernel_source.hpp"
#include "core/folded_kernels.hpp"
#include "core/scalars.hpp"
#include "tests/compiler/folder.hpp"

using namespace dcl;
using Catch::Contains;

namespace {

struct reading {
  test::folder in;
  std::vector<std::filesystem::path> files;
  std::string messages;

  std::optional<edits::kernel_source> read(const std::string& text, const std::string& options = "",
                                           const std::string& name = "k.cl") {
    in.write(name, text);
    dsl::diagnostics found;
    std::optional<edits::kernel_source> source =
        edits::read_kernel_source({name, {1, 1}, options, {1, 9}}, in.path, files, found);
    messages = found.render("s.dcl", "");
    return source;
  }

  edits::kernel_source good(const std::string& text, const std::string& options = "",
                            const std::string& name = "k.cl") {
    const std::optional<edits::kernel_source> source = read(text, options, name);
    REQUIRE(messages.empty());
    return source.value();
  }

  std::string errors(const std::string& text, const std::string& options = "") {
    CHECK_FALSE(read(text, options));
    return messages;
  }

  dsl::kernel_signature kernel(const std::string& text) {
    return good(text).signatures.kernels.back();
  }
};

} // namespace

TEST_CASE_METHOD(reading, "An error in a kernel is shown at the user's file, line and column") {
  const std::string path = (in.path / "k.cl").string();
  CHECK(errors("#define LONG_NAME 1\nkernel void k(global int* a) {\n  /* \u00E9 */ a[LONG_NAME] = "
               "oops;\n}") == path +
                                  ":3:26: error: use of undeclared identifier 'oops'\n  /* \u00E9 "
                                  "*/ a[LONG_NAME] = oops;\n" +
                                  std::string(25, ' ') + "^\n");
  CHECK_THAT(errors("kernel void k() {\r\n  int count = 10\r\n}"),
             Contains("k.cl:2:17: error: expected ';'"));
  CHECK_THAT(errors("kernel void k() { nowhere(1); }"), Contains("k.cl:1:19: error: "));
  CHECK_THAT(errors("\n#include \"gone.h\""),
             Contains("k.cl:2:10: error: 'gone.h' file not found"));
  CHECK_THAT(errors("#error tile too big"), Contains("k.cl:1:2: error: tile too big"));
  in.write("bad.h", "\xEF\xBB\xBFwhat f();");
  CHECK_THAT(errors("#include \"bad.h\""), Contains("bad.h:1:1: error: unknown type name 'what'"));
  CHECK_THAT(errors(std::string("\xFF\xFEk\0", 4)), Contains("s.dcl:1:1: ") && Contains("UTF-16"));
}

TEST_CASE_METHOD(reading, "Build options are applied here, passed on or refused") {
  in.write("my headers/a.h", "#define FROM_HEADER 7");
  const source_description source =
      good(
          "#include <a.h>\n#if defined(__FAST_RELAXED_MATH__) && !defined(GONE)\nconstant int x = "
          "A + B + FROM_HEADER;\n#endif",
          "-DA=1 -D B=2 -DGONE -UGONE -I \"my headers\" -cl-fast-relaxed-math -cl-std=CL1.2 "
          "-cl-nv-verbose")
          .description;
  CHECK_THAT(source.text, Contains("x = 1 + 2 + 7;"));
  CHECK(source.options == "-cl-fast-relaxed-math -cl-nv-verbose");
  CHECK(files == std::vector{in.path / "k.cl", in.path / "my headers/a.h"});
  for (const auto& [options, words] : std::vector<std::pair<std::string, std::string>>{
           {"-cl-mad-enabel", "did you mean '-cl-mad-enable'?"},
           {"-O3", "unknown build option '-O3'"},
           {"-cl-std=CL2.0", "OpenCL C 1.2"},
           {"-D", "needs a value"},
           {"-I\"a", "never closed"},
           {std::string(1, '\0'), "NUL"},
           {"-D1=2", "macro name"}}) {
    CHECK_THAT(errors("", options), Contains("s.dcl:1:9: error: ") && Contains(words));
  }
}

TEST_CASE_METHOD(reading, "The user's macros are expanded, and the driver's are left to it") {
  in.write("sub/near.h", "#pragma once\nconstant int near = 1;");
  const std::string text = good(R"(#include "near.h"
#include "near.h"
#if !defined(M_PI) || !defined(cl_khr_fp64) || INT_MAX < 70000 || __OPENCL_VERSION__ != 120
#error not a device
#endif
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL FP_CONTRACT OFF
#define N 4
#define MINUS -
kernel void k(global float* a) {
#pragma unroll N
  for (int i = 0; i < N; ++i) a[i] = M_PI_F * FLT_MAX -MINUS as_float(i) + INFINITY;
})",
                                "", "sub/k.cl")
                               .description.text;
  for (const char* kept :
       {"#line 2 \"sub/near.h\"\n", "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n",
        "#pragma OPENCL FP_CONTRACT OFF\n", "#pragma unroll 4\n",
        "M_PI_F * FLT_MAX - - as_float(i) + INFINITY;"}) {
    CHECK_THAT(text, Contains(kept));
  }
  CHECK_THAT(text, !Contains(in.path.string()) && !Contains("#define N") && !Contains("MINUS"));
}

TEST_CASE_METHOD(reading, "Only the extensions that the code relies on are recorded") {
  const auto extensions = [&](const std::string& parameter, const std::string& body,
                              const std::string& options = "") {
    std::string all;
    const edits::kernel_source source = good(
        "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#pragma OPENCL EXTENSION cl_khr_fp16 : "
        "enable\n"
        "kernel void k(global " +
            parameter + "* a) { " + body + " }",
        options);
    for (const std::string& name : source.description.extensions) all += name;
    return all;
  };
  CHECK(extensions("float", "a[0] = sqrt(a[1]) * 0.5f;").empty());
  CHECK(extensions("float", "a[0] *= 0.1;") == "cl_khr_fp64");
  CHECK(extensions("float", "a[0] *= 0.1;", "-cl-single-precision-constant").empty());
  CHECK(extensions("half", "vstore_half(vload_half(1, a), 0, a);").empty());
  CHECK(extensions("half", "a[0] += a[1];") == "cl_khr_fp16");
  CHECK(extensions("int", "atom_add(a, 1); atomic_max(a, 1);").empty());
  CHECK(extensions("long", "atom_add(a, 1);") == "cl_khr_int64_base_atomics");
  CHECK(extensions("ulong", "atom_max(a, 1UL);") == "cl_khr_int64_extended_atomics");
}

TEST_CASE_METHOD(reading, "Structs are laid out as the standard says") {
  const std::map<std::string, dsl::named_type> types = good(R"(
    typedef enum { red, green } colour;
    struct __attribute__((packed)) tight { char c; int i; };
    typedef struct { char c; float3 v; struct tight t[2]; colour k; short s __attribute__((aligned(8))); } mixed;
    typedef union { int i; float f; } either;
    typedef struct { global int* p; } pointing;
    typedef struct { bool b; } flagged;
    typedef struct opaque opaque;
    typedef struct { struct { int i; }; } nameless;
    typedef struct { int none[0]; } hollow;
    typedef struct { } bare;
    typedef int row[4];)")
                                                           .signatures.types;
  std::vector<std::size_t> offsets;
  for (const leaf& one : leaves_of(types.at("mixed").layout)) offsets.push_back(one.offset);
  CHECK(offsets == std::vector<std::size_t>{0, 16, 20, 24, 32, 33, 37, 38, 44, 48});
  CHECK(types.at("mixed").layout.bytes == 64);
  CHECK(types.at("colour").layout.name == "int");
  CHECK(types.at("either").layout.fields.at(0).name == "words");
  CHECK(types.at("either").layout.bytes == 4);
  CHECK(types.at("flagged").layout.bytes == 1);
  CHECK(types.at("nameless").layout.fields.at(0).name == "unnamed0");
  for (const auto& [name, words] :
       std::map<std::string, std::string>{{"pointing", "pointer"},
                                          {"opaque", "size is not known"},
                                          {"hollow", "is empty"},
                                          {"bare", "no fields"},
                                          {"row", "not a scalar"}}) {
    CHECK_THAT(types.at(name).problem, Contains(words));
  }
}

TEST_CASE_METHOD(reading, "A kernel that no spec could launch says why") {
  CHECK_THAT(kernel("kernel void k(read_only image2d_t picture) {}").problem,
             Contains("'picture'") && Contains("images"));
  CHECK_THAT(kernel("int f(int i) { return f(i); } kernel void k() { f(1); }").problem,
             Contains("recurses"));
  CHECK_THAT(kernel("int f(); int g() { return f(); } kernel void k() { g(); }").problem,
             Contains("calls 'f', which its source does not define"));
  CHECK(kernel("int f(); kernel void k() { printf(\"%f\", sin(1.0f)); __builtin_expect(1, 1); }")
            .problem.empty());
  std::string doubling = "typedef struct { char c; } s0;";
  for (int i = 1; i <= 24; ++i)
    doubling +=
        "typedef struct { s" + std::to_string(i - 1) + " a, b; } s" + std::to_string(i) + ";";
  CHECK_THAT(kernel(doubling + "kernel void k(global s24* a) {}").problem,
             Contains("more than 4096 fields"));
}

TEST_CASE_METHOD(reading, "A kernel sees its group through whatever it calls") {
  CHECK(kernel(
            "void f() { barrier(CLK_LOCAL_MEM_FENCE); } void g() { f(); } kernel void k() { g(); }")
            .sees_group == "calls barrier");
  CHECK(kernel("kernel void k() { local int tile[2][2]; }").sees_group == "uses __local memory");
  CHECK(kernel("kernel void k(local int* tile) {}").sees_group == "uses __local memory");
  CHECK(kernel("void f() { get_local_id(0); } kernel void k() { get_global_id(0); }")
            .sees_group.empty());
}

TEST_CASE_METHOD(reading, "A const pointer is read-only unless a cast could undo that") {
  const auto is_read_only = [&](const std::string& body) {
    return kernel("kernel void k(global const float* a, global float* b) { " + body + " }")
        .description.parameters[0]
        .read_only;
  };
  CHECK(is_read_only("((global float4*)b)[0] = ((global const float4*)a)[0] + vload4(0, a);"));
  CHECK_FALSE(is_read_only("((global float*)a)[0] = 1;"));
  CHECK_FALSE(is_read_only("b = a;"));
  CHECK_FALSE(is_read_only("*(global float*)(size_t)a = 1;"));
}

TEST_CASE_METHOD(reading, "Operations are counted only where every loop has a constant length") {
  const auto operations = [&](const std::string& loop) {
    return kernel("int f(int x) { return x * x + 1; } kernel void k(global int* a, int n) { " +
                  loop + " }")
        .description.operations;
  };
  CHECK(operations("a[0] = f(n);") == 5);
  CHECK(operations("for (int i = 0; i < 200; i += 2) a[0] = f(n);") == 100 * (5 + 2));
  CHECK(operations("for (int i = 256; i > 0; i >>= 1) {}") == 9 * 2);
  CHECK(operations("do { ++n; } while (0);") == 1);
  for (const char* unknown :
       {"for (int i = 0; i < n; ++i) {}", "for (int i = 0; i < 9; ++i) i -= n;", "while (n) {}",
        "for (;;) {}"}) {
    CHECK_FALSE(operations(unknown));
  }
}

TEST_CASE_METHOD(reading, "A generated kernel may be long, but not endless") {
  std::string sum = "kernel void k(global int* a, int n) { a[0] = n";
  for (int i = 0; i < 50'000; ++i) sum += "+n";
  CHECK(kernel(sum + "; }").description.operations == 50'002);

  std::string doubling = "#define M0 " + std::string(1000, 'x') + "\n";
  for (int i = 1; i <= 40; ++i) {
    const std::string half = " M" + std::to_string(i - 1);
    doubling.append("#define M").append(std::to_string(i)).append(half).append(half).append("\n");
  }
  CHECK_THAT(errors(doubling + "M40"), Contains("k.cl:42:1: ") && Contains("limit of 16.0 MiB"));
}

TEST_CASE_METHOD(reading, "A buffer can be folded only if every access to it is traced") {
  const std::string helpers = R"(
    typedef struct { int words[64]; } large;
    typedef struct { global int* kept; } holder;
    int get(global int* p) { return *p; }
    int either(global int* p, global int* q) { return *(*p ? p : q); }
    global int* next(global int* p) { return p + 1; }
    size_t address(global int* p) { return (size_t)p; }
    kernel void other(global int* p) { *p = 1; }
  )";
  constexpr pointer_set neither = 0;
  constexpr pointer_set only_b = 2;
  constexpr pointer_set both = 3;
  const auto [body, expected] = GENERATE_COPY(table<const char*, pointer_set>({
      {"*b = get(a) + get(next(b));", both},
      {"global int* p = 0; if (a && a < b) p = a + 1; *b = p ? *p : 0;", both},
      {"*b = ((global large*)a)->words[70];", both},
      {"*b = *(*b ? a : b);", neither},
      {"global int* p = a; p = b; *p = 0;", neither},
      {"*b = either(a, b);", neither},
      {"a[b - a] = 0;", neither},
      {"*b = get((global int*)address(a));", only_b},
      {"global int** p = &a; *b = **p;", only_b},
      {"holder h = {a}; *b = *h.kept;", only_b},
      {"holder h; h.kept = a; *b = *h.kept;", only_b},
      {"*(global int* global*)b = a;", only_b},
      {"large copy = *(global large*)a; *b = copy.words[*b];", only_b},
      {"local int l[4]; async_work_group_copy(l, a, 4, 0); *b = l[0];", only_b},
      {"*b = *({ a + 1; });", only_b},
      {"*b = *(a ?: a);", only_b},
      {"other(a); *b = 0;", only_b},
      {"*b = a[a[a[a[a[a[a[a[a[0]]]]]]]]];", only_b},
  }));
  CAPTURE(body);
  const std::string text =
      good(helpers + "kernel void k(global int* a, global int* b) {" + body + "}").description.text;
  CHECK(foldable_pointers(text, "k") == expected);
}
