// The uniforms that lighting reads. In a fragment shader, llvmpipe gathers a uniform for each lane,
// which takes some 25 instructions, and reads a flat varying with one. So lighting.vert passes these on.
precision highp float;
precision highp int;

struct FrameConstants {
    mat3 camera;   // Effect space to the camera's right, up and backward.
    vec4 eye;      // A position; a direction, with w = 0, when orthographic.
    mat3 studio;   // Effect space to the studio's axes.
    vec3 falloff;  // How the studio's light grows along each axis.
    float pixel, exposure, image_height;
};

struct MaterialConstants {
    vec4 base_color;
    vec3 emissive;
    float metallic, roughness, normal_scale, occlusion_strength;
    vec2 mapped;         // 0 for a metallic or a roughness that the request has set.
    float has_alpha;     // 0 where the material's alpha is ignored, or has been tested.
    float alpha_cutoff;  // Below 0 unless alpha is a mask.
    float back_light;    // Scales the sRGB value of back faces.
    float ior;
    vec4 specular;      // Colour, strength.
    vec4 sheen;         // Colour, roughness.
    vec3 clearcoat;     // Strength, roughness, normal scale.
    vec4 iridescence;   // Strength, index of refraction, least and most thickness in nm.
    vec4 anisotropy;    // Strength, the cosine and sine of its rotation, 1 if it has a map.
    vec2 transmission;  // Strength, thickness.
    vec3 absorption;
};

#ifdef FRAGMENT_STAGE
flat in FrameConstants v_frame;
flat in MaterialConstants v_material;
#define u_frame v_frame
#define u_material v_material
#else
uniform FrameConstants u_frame;
uniform MaterialConstants u_material;
#endif

// As effects know them.
#define u_camera u_frame.camera
#define u_eye u_frame.eye
#define u_pixel u_frame.pixel
#define u_back_light u_material.back_light
