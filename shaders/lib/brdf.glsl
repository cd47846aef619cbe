// How a surface reflects the light around it, as glTF and its KHR_materials extensions define it.
// The light comes prefiltered, so each layer is a split sum (Karis, 2013). The polynomials are
// least-squares fits to the integrals of those models.

// One point, and what dims the light there.
struct LitPoint {
    vec3 position, view;
    float open;     // The share of the sky that it sees.
    float lit;      // The share of the key light that reaches it.
    float blur;     // Widens reflections by what one pixel spans, so that they do not alias.
};

// What the reflectance at normal incidence and at a grazing angle each count for in GGX, with
// height-correlated Smith masking.
vec2 brdf_ggx_terms(float facing, float roughness) {
    float f = 1.0 - facing, f2 = f * f, r = roughness;
    const mat3x4 LOSS = mat3x4(-0.8464, -0.27808, 5.16312, -1.82613, 3.37705, 0.99986, -10.05682,
                               0.56388, -1.82638, -1.04073, 5.11333, 0.8095);
    const mat3 GRAZING = mat3(-0.20851, 2.37995, -1.74363, 0.55465, -5.38741, 3.33975, -0.35013,
                              3.03758, -1.52315);
    vec3 powers = vec3(1.0, r, r * r), odd = f * vec3(1.0, f2, f2 * f2);
    float total = min(1.0 - r * r * dot(vec4(1.0, f, f2, f2 * f) * LOSS, powers), 1.0);
    float grazing = odd.z * (1.0 - r) * (1.0 - r) + r * dot(odd * GRAZING, powers);
    grazing = clamp(grazing, 0.0, total);
    return vec2(total - grazing, grazing);
}

// The light that leaves after several bounces between microfacets, which is nearly diffuse
// (Fdez-Aguera, 2019).
vec3 brdf_scattered(vec3 single, vec3 f0, vec2 terms) {
    vec3 again = (f0 + (1.0 - f0) / 21.0) * (1.0 - terms.x - terms.y);
    return single * again / (1.0 - again);
}

// The share that the Charlie sheen lobe reflects (Estevez and Kulla, 2017).
float brdf_sheen_albedo(float facing, float roughness) {
    const mat3x4 ALBEDO = mat3x4(-0.02264, -0.15025, -0.29722, 2.35354, 0.05772, 1.04611, 2.09692,
                                 -6.02879, 0.11603, -0.62093, -1.90823, 3.97716);
    float f = 1.0 - facing, f2 = f * f, r = max(roughness, 0.12);
    return saturate(dot(vec4(1.0, f, f2, f2 * f2 * f) * ALBEDO, vec3(1.0, r, r * r)));
}

vec3 brdf_schlick(vec3 f0, float facing) {
    float f = 1.0 - facing, f2 = f * f;
    return f0 + (1.0 - f0) * (f2 * f2 * f);
}

// The reflectance of a thin film over a base, from the first two terms of its Airy series (Belcour
// and Barla, 2017). Each primary is a Gaussian band, so thick films fade to their mean.
vec3 brdf_thin_film(vec3 base_f0, float facing, float thickness) {
    const vec3 WAVELENGTHS = vec3(612.0, 546.0, 452.0), SPREADS = vec3(2.6e-4, 3.6e-4, 5.5e-4);
    float ior = mix(1.0, u_material.iridescence.y, smoothstep(0.0, 10.0, thickness));
    float inside = sqrt(max(1.0 - (1.0 - facing * facing) / (ior * ior), 0.0));
    vec3 root = sqrt(min(base_f0, 0.9999)), base_ior = (1.0 + root) / (1.0 - root);
    float top_amplitude = (ior - 1.0) / (ior + 1.0);
    vec3 bottom_amplitude = (base_ior - ior) / (base_ior + ior);
    vec3 top = min(brdf_schlick(vec3(top_amplitude * top_amplitude), facing), 0.9999);
    vec3 bottom = brdf_schlick(bottom_amplitude * bottom_amplitude, inside);

    vec3 through = (1.0 - top) * (1.0 - top) * bottom / (1.0 - top * bottom);
    float path = 2.0 * ior * thickness * inside;
    vec3 fade = exp(-(path * SPREADS) * (path * SPREADS) * 1.6), fade2 = fade * fade;
    vec3 wave = cos(TAU * path / WAVELENGTHS) * sign(-bottom_amplitude), ratio = sqrt(top * bottom);
    vec3 ripple = ratio * (wave * fade + ratio * (2.0 * wave * wave - 1.0) * fade2 * fade2);
    return clamp(top + through + 2.0 * (through - 1.0 + top) * ripple, 0.0, 1.0);
}

// The cosine to the eye. Only a sliver of a pixel on an outline is seen edge on, and its bright
// Fresnel term would sparkle.
float brdf_facing(vec3 normal, LitPoint point) {
    return clamp(dot(normal, point.view), 0.02 + 0.6 * point.blur, 1.0);
}

// The light in a reflection. A rough lobe leans toward the normal.
vec3 brdf_reflected(LitPoint point, vec3 normal, float roughness) {
    float alpha = roughness * roughness;
    vec3 direction = normalize(mix(reflect(-point.view, normal), normal, alpha * alpha));
    float open = mix(1.0, point.open, 0.35 + 0.65 * roughness);
    return light_specular(direction, roughness, point.blur, open, point.lit);
}

// A brushed surface reflects as if it were bent around its grain.
vec3 brdf_bent_normal(Surface s, MaterialLayers layers, vec3 view) {
#ifdef WITH_ANISOTROPY
    vec3 bent = unit(view - layers.across_grain * dot(layers.across_grain, view));
    float kept = 1.0 - layers.anisotropy * (1.0 - s.roughness);
    return unit(mix(bent, s.normal, kept * kept * kept * kept));
#else
    return s.normal;
#endif
}

struct Scattering {
    vec3 reflected;    // Light, with what the surface emits.
    vec3 transmitted;  // The share of the light from behind that comes through.
};

Scattering brdf_scatter(Surface s, MaterialLayers layers, LitPoint point) {
    float facing = brdf_facing(s.normal, point);
    vec2 terms = brdf_ggx_terms(facing, s.roughness);
    float amplitude = (u_material.ior - 1.0) / (u_material.ior + 1.0);
    vec3 dielectric_f0 = min(amplitude * amplitude * layers.specular_color, 1.0) * layers.specular;
    vec3 metal_f0 = min(s.color, 1.0);
    vec3 dielectric = dielectric_f0 * terms.x + layers.specular * terms.y;
    vec3 metal = metal_f0 * terms.x + terms.y;
#ifdef WITH_IRIDESCENCE
    float film = layers.iridescence, total = terms.x + terms.y;
    dielectric = mix(dielectric, total * brdf_thin_film(dielectric_f0, facing, layers.film_thickness), film);
    metal = mix(metal, total * brdf_thin_film(metal_f0, facing, layers.film_thickness), film);
#endif
    vec3 entering = s.color * ((1.0 - s.metallic) * (1.0 - peak(dielectric)));
    vec3 matte = entering * (1.0 - s.transmission) + brdf_scattered(metal, metal_f0, terms) * s.metallic;

    // Light bounces about in a pale hollow, so it stays brighter, and takes the surface's colour.
    vec3 bounced = 0.55 * min(matte, 1.0) * (1.0 - point.open);
    vec3 diffuse = (light_diffuse(s.normal, point.lit) + light_bounce(s.normal, min(matte, 1.0))) *
                   (point.open / (1.0 - bounced));
    vec3 glossy = brdf_reflected(point, brdf_bent_normal(s, layers, point.view), s.roughness);
    float gain = s.occlusion * light_falloff(point.position);
    Scattering result = Scattering((matte * diffuse + mix(dielectric, metal, s.metallic) * glossy) * gain,
                                   entering * s.transmission);
#ifdef WITH_SHEEN
    vec3 sheen = layers.sheen * brdf_sheen_albedo(facing, layers.sheen_roughness);
    result.reflected = result.reflected * (1.0 - peak(sheen)) + sheen * diffuse * gain;
    result.transmitted *= 1.0 - peak(sheen);
#endif
    result.reflected += s.emission;
#ifdef WITH_CLEARCOAT
    float coat_facing = brdf_facing(layers.clearcoat_normal, point);
    vec2 coat_terms = brdf_ggx_terms(coat_facing, layers.clearcoat_roughness);
    float coat = layers.clearcoat * dot(coat_terms, vec2(0.04, 1.0));
    vec3 coat_light = brdf_reflected(point, layers.clearcoat_normal, layers.clearcoat_roughness);
    result.reflected = mix(result.reflected, coat_light * gain, coat);
    result.transmitted *= 1.0 - coat;
#endif
    return result;
}
