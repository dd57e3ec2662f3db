// Power models as the machine file has them. docs/energy.md has the format.
#pragma once

#include "core/json_fields.hpp"
#include "runtime/models/energy/power_model.hpp"

namespace dcl::energy {

power_models power_models_in(json_fields fields);
json json_of(const power_models& models);

/// From the field `kind`.
bool is_gpu_in(json_fields& fields);

} // namespace dcl::energy
