//! global 512 512
//! in float 128 -1 1
//! out float 262144
//! tolerance 1e-2 0.03
kernel void run(global const float4* spheres, global float* shade) {
  int x = get_global_id(0), y = get_global_id(1);
  float3 origin = (float3)(0, 0, -3), direction = normalize((float3)(x / 512.0f - 0.5f, y / 512.0f - 0.5f, 1));
  float light = 0, weight = 1;
  for (int bounce = 0; bounce < 3; ++bounce) {
    float nearest = 1e9f;
    int hit = -1;
    for (int s = 0; s < 32; ++s) {
      float3 offset = spheres[s].xyz - origin;
      float along = dot(offset, direction), inside = 0.05f - dot(offset, offset) + along * along;
      if (inside < 0) continue;
      float distance = along - sqrt(inside);
      if (distance > 1e-2f && distance < nearest) nearest = distance, hit = s;
    }
    if (hit < 0) break;
    origin += nearest * direction;
    float3 normal = normalize(origin - spheres[hit].xyz);
    light += weight * fmax(normal.y, 0.1f);
    weight *= 0.5f;
    direction -= 2 * dot(direction, normal) * normal;
  }
  shade[y * 512 + x] = light;
}
