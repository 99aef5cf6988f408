// Moves particles under gravity for some steps, bouncing them off the floor.
struct Particle { float2 position; float2 velocity; };
RWStructuredBuffer<Particle> particles : register(u0);
cbuffer World : register(b0) { float2 gravity; float tick; uint steps; };

[numthreads(4, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) {
  Particle particle = particles[id.x];
  for (uint i = 0; i < steps; i++) {
    particle.velocity += gravity * tick;
    particle.position += particle.velocity * tick;
    if (particle.position.y < 0)
      particle.velocity.y = max(particle.velocity.y, -particle.velocity.y);
  }
  particles[id.x] = particle;
}
