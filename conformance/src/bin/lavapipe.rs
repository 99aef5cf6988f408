//! The process in which tests run the Vulkan driver.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    passproof_conformance::lavapipe::serve()
}
