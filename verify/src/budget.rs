//! Limits on the work of one attempt.

use std::time::Instant;

use crate::verdict::Obstacle;
use crate::world::World;

/// Terms and decisions, of about 200 bytes each.
pub const MAX_WORLD_SIZE: usize = 2_000_000;
const STEPS_BETWEEN_CHECKS: usize = 1024;

#[derive(Clone, Copy, Debug)]
pub struct Budget {
    pub steps: usize,
    pub deadline: Instant,
}

impl Budget {
    pub fn spend(&mut self, steps: usize, world: &World) -> Result<(), Obstacle> {
        let before = self.steps;
        self.steps = before.checked_sub(steps).ok_or(Obstacle::TooLarge)?;
        if before / STEPS_BETWEEN_CHECKS == self.steps / STEPS_BETWEEN_CHECKS { Ok(()) } else { self.check(world) }
    }

    pub fn check(&self, world: &World) -> Result<(), Obstacle> {
        if world.size() > MAX_WORLD_SIZE {
            Err(Obstacle::TooLarge)
        } else if Instant::now() > self.deadline {
            Err(Obstacle::Timeout)
        } else {
            Ok(())
        }
    }
}
