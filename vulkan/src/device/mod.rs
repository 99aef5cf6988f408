//! A Vulkan device in this process.
//!
//! Vulkan is a C interface, so every call is `unsafe`. Each object is used only between its creation and the drop of the
//! [`Objects`] that owns it, and a run is waited for before anything that it uses goes. A driver may still do anything with a
//! shader, which is why the harness keeps the device in a process of its own.
#![allow(unsafe_code)]

mod features;
mod objects;
mod pipeline;
mod resources;
mod run;

use std::rc::Rc;

use ash::vk;
use serde::{Deserialize, Serialize};
use thiserror::Error;

use self::features::{Features, Offer};
use self::objects::{Handle, Objects};
use self::pipeline::Compiled;
use crate::job::{Format, Job, Results};
use crate::support::Support;

#[derive(Clone, Debug, Error, Serialize, Deserialize)]
pub enum DeviceError {
    #[error("the Vulkan loader cannot be loaded: {0}")]
    NoLoader(String),
    #[error("no Vulkan device has `{wanted}` in its name; {}", there_are(.others))]
    NoDevice { wanted: String, others: Vec<String> },
    #[error("{0} has no Vulkan 1.2, or no queue for both graphics and compute work")]
    TooOld(String),
    #[error("the device was lost")]
    Lost,
    /// With the name of the `VkResult`.
    #[error("the driver gave {0}")]
    Refused(String),
}

fn there_are(names: &[String]) -> String {
    if names.is_empty() { "the loader finds none".to_owned() } else { format!("there are: {}", names.join("; ")) }
}

impl From<vk::Result> for DeviceError {
    fn from(result: vk::Result) -> DeviceError {
        match result {
            vk::Result::ERROR_DEVICE_LOST => DeviceError::Lost,
            other => DeviceError::Refused(format!("VK_{other:?}")),
        }
    }
}

pub struct Device {
    pub support: Support,
    /// The last pipeline is kept, since a difference is narrowed down by many runs of one shader.
    compiled: Option<Compiled>,
    handle: Rc<Handle>,
}

impl Device {
    /// Loads Vulkan, and opens the first device that has `wanted` in its name, whatever the case.
    pub fn open(wanted: &str) -> Result<Device, DeviceError> {
        let entry = unsafe { ash::Entry::load() }.map_err(|error| DeviceError::NoLoader(error.to_string()))?;
        let none = |others| DeviceError::NoDevice { wanted: wanted.to_owned(), others };
        let application =
            vk::ApplicationInfo::default().application_name(c"passproof").api_version(vk::API_VERSION_1_3);
        let info = vk::InstanceCreateInfo::default().application_info(&application);
        let instance = unsafe { entry.create_instance(&info, None) }.map_err(|_| none(Vec::new()))?;
        let all = unsafe { instance.enumerate_physical_devices() }.unwrap_or_default();
        let name = |&physical: &vk::PhysicalDevice| {
            let properties = unsafe { instance.get_physical_device_properties(physical) };
            properties.device_name_as_c_str().unwrap_or_default().to_string_lossy().into_owned()
        };
        let found = all.iter().find(|physical| name(physical).to_lowercase().contains(&wanted.to_lowercase()));
        let physical = *found.ok_or_else(|| none(all.iter().map(name).collect()))?;

        let families = unsafe { instance.get_physical_device_queue_family_properties(physical) };
        let both = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
        let family = families.iter().position(|family| family.queue_flags.contains(both));
        let (Some(family), Some(offer)) = (family, offer(&instance, physical)?) else {
            return Err(DeviceError::TooOld(name(&physical)));
        };
        let mut features = Features::default();
        let mut chain = features.chain(&offer);
        unsafe { instance.get_physical_device_features2(physical, &mut chain) };
        features.core = chain.features;
        features.without_robustness();
        let support = features.support(&offer);

        let queues = [vk::DeviceQueueCreateInfo::default().queue_family_index(family as u32).queue_priorities(&[1.0])];
        let extensions: Vec<_> = Features::extensions(&offer).iter().map(|name| name.as_ptr()).collect();
        let mut chain = features.chain(&offer);
        let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_extension_names(&extensions);
        let device = unsafe { instance.create_device(physical, &info.push_next(&mut chain), None) }?;
        let memory = unsafe { instance.get_physical_device_memory_properties(physical) };
        let handle = Handle { device, family: family as u32, memory, instance, _entry: entry };
        Ok(Device { support, compiled: None, handle: Rc::new(handle) })
    }

    /// The job must be valid, and within what the device supports.
    pub fn run(&mut self, job: &Job) -> Result<Vec<Results>, DeviceError> {
        self.compiled.take_if(|compiled| compiled.description != job.pipeline);
        let compiled = match &mut self.compiled {
            Some(compiled) => compiled,
            none => none.insert(Compiled::new(Objects::new(&self.handle), &job.pipeline, &self.support)?),
        };
        job.runs.iter().map(|run| Ok(compiled.run(Objects::new(&self.handle), run)?)).collect()
    }
}

/// `None` for a device before Vulkan 1.2.
fn offer(instance: &ash::Instance, physical: vk::PhysicalDevice) -> Result<Option<Offer>, DeviceError> {
    let properties = unsafe { instance.get_physical_device_properties(physical) };
    if properties.api_version < vk::API_VERSION_1_2 {
        return Ok(None);
    }
    let of_format =
        |format: Format| (format, unsafe { instance.get_physical_device_format_properties(physical, format.vk()) });
    let mut offer = Offer {
        properties,
        since_1_1: Default::default(),
        since_1_2: Default::default(),
        since_1_3: Default::default(),
        extensions: unsafe { instance.enumerate_device_extension_properties(physical) }?,
        formats: Format::all().map(of_format).collect(),
    };
    let mut chain =
        vk::PhysicalDeviceProperties2::default().push_next(&mut offer.since_1_1).push_next(&mut offer.since_1_2);
    if properties.api_version >= vk::API_VERSION_1_3 {
        chain = chain.push_next(&mut offer.since_1_3);
    }
    unsafe { instance.get_physical_device_properties2(physical, &mut chain) };
    Ok(Some(offer))
}
