#include "runtime/models/energy/power_json.hpp"

#include <fmt/format.h>

namespace dcl::energy {
namespace {

std::optional<power_model> model_in(json_fields& models, const std::string& key) {
  if (models.is_null(key)) return std::nullopt;
  json_fields fields = models.object(key);
  power_model read{fields.text("device"),
                   fields.text("note"),
                   fields.amount("idle_watts"),
                   fields.positive("busy_watts"),
                   fields.positive_or_null("cap_watts"),
                   fields.amount("copied_byte_joules"),
                   fields.amount("cache_bytes")};
  if (read.busy_watts < read.idle_watts) fields.refuse("busy_watts", "is less than 'idle_watts'");
  if (read.cap_watts && *read.cap_watts < read.idle_watts)
    fields.refuse("cap_watts", "is less than 'idle_watts'");
  if (!fields.is_null("terms")) {
    json_fields terms = fields.object("terms");
    for (const term_kind& kind : term_kinds()) {
      json_fields term = terms.object(kind.name);
      read.terms.push_back({term.amount("joules"), term.amount("most_per_second"),
                            term.positive_or_null("charged_per_second")});
      term.refuse_others();
    }
    terms.refuse_others();
  }
  fields.refuse_others();
  return read;
}

json json_of(const std::optional<power_model>& model) {
  if (!model) return {};
  json terms;
  for (const auto& [joules, most_per_second, charged_per_second] : model->terms) {
    const std::string name = term_kinds()[terms.size()].name;
    terms[name] = {{"joules", rounded(joules)},
                   {"charged_per_second", rounded(charged_per_second)},
                   {"most_per_second", rounded(most_per_second, 2)}};
  }
  return json::object({{"device", model->device},
                       {"note", model->note},
                       {"idle_watts", rounded(model->idle_watts)},
                       {"busy_watts", rounded(model->busy_watts)},
                       {"cap_watts", rounded(model->cap_watts)},
                       {"copied_byte_joules", rounded(model->copied_byte_joules)},
                       {"cache_bytes", rounded(model->cache_bytes)},
                       {"terms", std::move(terms)}});
}

} // namespace

power_models power_models_in(json_fields fields) {
  power_models read{model_in(fields, "gpu"), model_in(fields, "cpu")};
  fields.refuse_others();
  return read;
}

json json_of(const power_models& models) {
  return json::object({{"gpu", json_of(models.gpu)}, {"cpu", json_of(models.cpu)}});
}

bool is_gpu_in(json_fields& fields) {
  const std::string kind = fields.text("kind");
  if (kind != "gpu" && kind != "cpu")
    fields.refuse("kind", fmt::format("is '{:.40}', and must be 'gpu' or 'cpu'", kind));
  return kind == "gpu";
}

} // namespace dcl::energy
