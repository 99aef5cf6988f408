//! The readers and writers, through their public interface.

mod llvm;
mod spirv_binary;
mod spirv_rules;

use rand::distr::{Distribution, StandardUniform};
use rand::{Rng, SeedableRng};

/// bolero's own random inputs cannot be seeded, so properties go through seeds.
fn drawn<T>(seed: u64) -> T
where
    StandardUniform: Distribution<T>,
{
    rand::rngs::SmallRng::seed_from_u64(seed).random()
}
