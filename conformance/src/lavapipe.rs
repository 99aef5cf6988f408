//! lavapipe, Mesa's Vulkan driver for the CPU.

use std::borrow::Cow;
use std::io::Write;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::{Child, Command};

use passproof_vulkan::Job;
use passproof_vulkan::job::Results;
use passproof_vulkan::protocol::{self, Reply, Request};

/// The variable by which the Vulkan loader is told of a driver.
pub const DRIVER_FILES: &str = "VK_DRIVER_FILES";

/// The manifest of the release that the tests are written for.
pub fn manifest() -> PathBuf {
    crate::peer(&format!("lavapipe/share/vulkan/icd.d/lvp_icd.{}.json", std::env::consts::ARCH))
}

pub fn library() -> PathBuf {
    crate::peer("lavapipe/lib/libvulkan_lvp.so")
}

/// The driver in one of passproof's workers, for tests that make their own jobs.
pub struct Worker {
    child: Child,
    socket: UnixStream,
}

impl Worker {
    pub fn start() -> Worker {
        let (socket, theirs) = UnixStream::pair().expect("there are sockets");
        let mut command = Command::new(crate::cli::binary());
        command.args(["--serve-vulkan-device", "llvmpipe"]).env(DRIVER_FILES, manifest()).stdin(OwnedFd::from(theirs));
        Worker { child: command.spawn().expect("passproof runs"), socket }
    }

    /// `None` if the driver crashed, or refused the job.
    pub fn run(&mut self, job: &Job) -> Option<Vec<Results>> {
        let request = protocol::encode(&Request::Run(Cow::Borrowed(job))).expect("it is plain data");
        if let Ok(Reply::Results(results)) =
            self.socket.write_all(&request).and_then(|()| protocol::receive(&mut self.socket))
        {
            return Some(results);
        }
        *self = Worker::start();
        None
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}
