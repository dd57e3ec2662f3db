#include "runtime/files/history_file/database.hpp"

#include <fmt/format.h>
#include <sqlite3.h>

#include <algorithm>
#include <cmath>

namespace dcl::history_file {
namespace {

/// The header's application id, and where it and the user version lie.
constexpr std::string_view signature = "dclh";
constexpr std::size_t signature_offset = 68;
constexpr std::size_t version_offset = 60;

constexpr int runs_kept = 9;
constexpr int timings_kept = 20'000;

constexpr const char* tables = R"(
CREATE TABLE timings (kernel TEXT, devices TEXT, setting INTEGER, size_class INTEGER,
  seconds_per_item REAL, launches REAL);
CREATE INDEX timings_by_key ON timings (kernel, devices, setting, size_class);
CREATE TABLE winners (kernel TEXT, devices TEXT, setting INTEGER, size_class INTEGER,
  width INTEGER, unroll INTEGER, local_x INTEGER, local_y INTEGER,
  PRIMARY KEY (kernel, devices, setting, size_class));)";

void check(int code) {
  if (code != SQLITE_OK && code != SQLITE_ROW && code != SQLITE_DONE)
    throw history_database::damaged(sqlite3_errstr(code));
}

class statement {
public:
  template <typename... Values>
  statement(sqlite3* database, const char* text, const Values&... values) {
    sqlite3_stmt* made = nullptr;
    check(sqlite3_prepare_v2(database, text, -1, &made, nullptr));
    handle_.reset(made);
    (bind(values), ...);
  }

  bool next() {
    const int code = sqlite3_step(handle_.get());
    check(code);
    return code == SQLITE_ROW;
  }
  [[nodiscard]] int integer(int column) const { return sqlite3_column_int(handle_.get(), column); }
  [[nodiscard]] double real(int column) const {
    return sqlite3_column_double(handle_.get(), column);
  }
  [[nodiscard]] std::string text(int column) const {
    const auto* start = static_cast<const char*>(sqlite3_column_blob(handle_.get(), column));
    return {start, start + sqlite3_column_bytes(handle_.get(), column)};
  }
  /// From the first four columns.
  [[nodiscard]] timings::history::key key() const {
    return {text(0), text(1), sqlite3_column_int64(handle_.get(), 2), integer(3)};
  }

private:
  void bind(const std::string& value) {
    check(sqlite3_bind_text(handle_.get(), ++bound_, value.c_str(), -1, SQLITE_TRANSIENT));
  }
  void bind(std::integral auto value) { check(sqlite3_bind_int64(handle_.get(), ++bound_, value)); }
  void bind(double value) { check(sqlite3_bind_double(handle_.get(), ++bound_, value)); }
  void bind(const timings::history::key& key) {
    bind(key.kernel);
    bind(key.devices);
    bind(key.setting);
    bind(key.size_class);
  }

  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> handle_{nullptr, sqlite3_finalize};
  int bound_ = 0;
};

int big_endian(std::string_view bytes) {
  unsigned value = 0;
  for (const unsigned char byte : bytes) value = value << 8U | byte;
  return static_cast<int>(value);
}

bool makes_sense(const timings::kernel_form& form) {
  const auto is_within = [](int value, int least, int most) {
    return least <= value && value <= most;
  };
  return is_within(form.width, 1, 16) && is_within(form.unroll, 0, 16) &&
         (form.local_x == 0 ? form.local_y == 0
                            : is_within(form.local_x, 1, 4096) && is_within(form.local_y, 1, 64));
}

} // namespace

history_database::history_database(const std::string& bytes) : handle_(nullptr, sqlite3_close) {
  sqlite3* opened = nullptr;
  const int code = sqlite3_open(":memory:", &opened);
  handle_.reset(opened);
  check(code);
  if (bytes.empty()) {
    const std::string start =
        fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}; {}",
                    big_endian(signature), format_version, tables);
    check(sqlite3_exec(opened, start.c_str(), nullptr, nullptr, nullptr));
    return;
  }
  if (bytes.size() < signature_offset ||
      bytes.substr(signature_offset, signature.size()) != signature)
    throw std::runtime_error("it is not a history of dcl's");
  if (big_endian(bytes.substr(version_offset, 4)) > format_version)
    throw std::runtime_error("a later version of dcl wrote it");
  const auto size = static_cast<sqlite3_int64>(bytes.size());
  auto* copy = static_cast<unsigned char*>(sqlite3_malloc64(size));
  if (copy == nullptr) throw std::bad_alloc();
  std::ranges::copy(bytes, copy);
  check(sqlite3_deserialize(opened, "main", copy, size, size,
                            SQLITE_DESERIALIZE_FREEONCLOSE | SQLITE_DESERIALIZE_RESIZEABLE));
}

timings::history history_database::about(const std::vector<std::string>& kernels) const {
  timings::history found;
  for (const std::string& kernel : kernels) {
    for (statement row(handle_.get(), "SELECT * FROM timings WHERE kernel = ?", kernel);
         row.next();) {
      const timings::history::timing run{row.real(4), row.real(5)};
      if (std::isnormal(run.seconds_per_item * run.launches) && run.seconds_per_item > 0 &&
          run.launches >= 1)
        found.timings[row.key()].push_back(run);
    }
    for (statement row(handle_.get(), "SELECT * FROM winners WHERE kernel = ?", kernel);
         row.next();) {
      const timings::kernel_form form{row.integer(4), row.integer(5), row.integer(6),
                                      row.integer(7)};
      if (makes_sense(form)) found.winners[row.key()] = form;
    }
  }
  return found;
}

void history_database::add(const timings::history& news) {
  const auto run = [&](const char* text, const auto&... values) {
    statement(handle_.get(), text, values...).next();
  };
  run("BEGIN");
  for (const auto& [key, runs] : news.timings) {
    for (const timings::history::timing& one : runs)
      run("INSERT INTO timings VALUES (?, ?, ?, ?, ?, ?)", key, one.seconds_per_item, one.launches);
    run("DELETE FROM timings WHERE rowid IN (SELECT rowid FROM timings WHERE kernel = ? AND "
        "devices = ? AND setting = ? AND size_class = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?)",
        key, runs_kept);
  }
  run("DELETE FROM timings WHERE rowid IN "
      "(SELECT rowid FROM timings ORDER BY rowid DESC LIMIT -1 OFFSET ?)",
      timings_kept);
  for (const auto& [key, form] : news.winners) {
    run("REPLACE INTO winners VALUES (?, ?, ?, ?, ?, ?, ?, ?)", key, form.width, form.unroll,
        form.local_x, form.local_y);
  }
  run("COMMIT");
}

std::string history_database::bytes() const {
  sqlite3_int64 size = 0;
  const std::unique_ptr<unsigned char, void (*)(void*)> all(
      sqlite3_serialize(handle_.get(), "main", &size, 0), sqlite3_free);
  if (!all) throw std::bad_alloc();
  return {all.get(), all.get() + size};
}

} // namespace dcl::history_file
