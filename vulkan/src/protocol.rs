//! How a device in another process is spoken to. Each message is its length in four bytes, and then its `postcard` encoding.

use std::borrow::Cow;
use std::io::{self, Read, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::device::{Device, DeviceError};
use crate::job::{Job, Results};
use crate::support::Support;

#[derive(Debug, Serialize, Deserialize)]
pub enum Request<'a> {
    Describe,
    Run(Cow<'a, Job>),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Reply {
    Description(Box<Support>),
    Results(Vec<Results>),
    Failure(DeviceError),
}

pub fn encode(message: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut bytes = postcard::to_extend(message, vec![0; 4]).map_err(io::Error::other)?;
    let len = u32::try_from(bytes.len() - 4).map_err(io::Error::other)?;
    bytes[..4].copy_from_slice(&len.to_le_bytes());
    Ok(bytes)
}

pub fn receive<T: DeserializeOwned>(stream: &mut impl Read) -> io::Result<T> {
    let (mut len, mut bytes) = ([0; 4], Vec::new());
    stream.read_exact(&mut len)?;
    stream.take(u32::from_le_bytes(len).into()).read_to_end(&mut bytes)?;
    postcard::from_bytes(&bytes).map_err(io::Error::other)
}

/// Answers requests with the device that `name` chooses, until they end.
pub fn serve(name: &str, mut stream: impl Read + Write) -> io::Result<()> {
    let mut device = Device::open(name);
    loop {
        let reply = match (receive(&mut stream)?, &mut device) {
            (_, Err(error)) => Reply::Failure(error.clone()),
            (Request::Describe, Ok(device)) => Reply::Description(Box::new(device.support.clone())),
            (Request::Run(job), Ok(device)) => device.run(&job).map_or_else(Reply::Failure, Reply::Results),
        };
        stream.write_all(&encode(&reply)?)?;
    }
}
