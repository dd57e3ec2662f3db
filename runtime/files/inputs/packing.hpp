// The attributes with which netCDF says what a variable's stored numbers mean.
#pragma once

#include <cmath>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace dcl::inputs {

/// A value is the stored one times `scale`, plus `offset`.
struct packing {
  double scale = 1;
  double offset = 0;
  /// The stored values that stand for no value: these, and those outside the valid range.
  std::vector<double> markers{};
  double least_valid = -HUGE_VAL;
  double most_valid = HUGE_VAL;

  /// NaN where there is no value.
  [[nodiscard]] double unpacked(double stored) const;
};

struct attribute_value {
  /// Empty if it holds anything else.
  std::vector<double> numbers;
  bool is_integral = false;
  std::string text;
};

/// Gives nothing if the variable has no attribute of that name.
using attribute_reader = std::function<std::optional<attribute_value>(const char* name)>;

class dataset;

/// Applies `_Unsigned` to the item of a dataset of numbers, and gives the dataset its packing.
/// `is_netcdf` is false for a plain HDF5 dataset, which has no default fill value.
void apply_attributes(dataset& values, const attribute_reader& attribute, bool is_netcdf);

} // namespace dcl::inputs
