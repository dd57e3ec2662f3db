// What each command does, apart from reading its options. Each returns its exit code, or throws.
#pragma once

#include "jobs/launch/command_options.hpp"

namespace dcl::command {

int check_command(const launch::command_options& given);
int compile_command(const launch::command_options& given);
int build_command(const launch::command_options& given);
int translate_command(const launch::command_options& given);
int infer_command(const launch::command_options& given);
int run_command(const launch::command_options& given);
int verify_command(const launch::command_options& given);
int tune_command(const launch::command_options& given);
int plan_command(const launch::command_options& given);
/// With 0 ranks, it starts one for each core.
int calibrate_command(const launch::command_options& given);
int report_command(const launch::command_options& given);
int doctor_command(const launch::command_options& given);
int devices_command(const launch::command_options& given);

} // namespace dcl::command
