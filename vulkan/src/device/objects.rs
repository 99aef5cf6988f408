//! Who owns Vulkan's objects.

use std::rc::Rc;

use ash::prelude::VkResult;
use ash::vk;

pub(super) struct Handle {
    pub device: ash::Device,
    /// That of the one queue.
    pub family: u32,
    pub memory: vk::PhysicalDeviceMemoryProperties,
    pub instance: ash::Instance,
    /// Keeps the library loaded.
    pub _entry: ash::Entry,
}

impl Drop for Handle {
    fn drop(&mut self) {
        unsafe {
            self.device.destroy_device(None);
            self.instance.destroy_instance(None);
        }
    }
}

type Destroy<T> = unsafe fn(&ash::Device, T, Option<&vk::AllocationCallbacks>);
type Destructor = Box<dyn FnOnce(&ash::Device)>;

/// Destroys its objects when it is dropped, the last one first.
pub(super) struct Objects {
    pub handle: Rc<Handle>,
    destructors: Vec<Destructor>,
}

impl Objects {
    pub fn new(handle: &Rc<Handle>) -> Objects {
        Objects { handle: handle.clone(), destructors: Vec::new() }
    }

    pub fn device(&self) -> &ash::Device {
        &self.handle.device
    }

    pub fn own<T: Copy + 'static>(&mut self, made: VkResult<T>, destroy: Destroy<T>) -> VkResult<T> {
        let object = made?;
        self.destructors.push(Box::new(move |device| unsafe { destroy(device, object, None) }));
        Ok(object)
    }

    pub fn allocate(
        &mut self,
        needs: vk::MemoryRequirements,
        flags: vk::MemoryPropertyFlags,
    ) -> VkResult<vk::DeviceMemory> {
        let types = self.handle.memory.memory_types_as_slice();
        let suits =
            |&index: &usize| needs.memory_type_bits >> index & 1 == 1 && types[index].property_flags.contains(flags);
        let index = (0..types.len()).find(suits).ok_or(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)?;
        let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(index as u32);
        self.own(unsafe { self.device().allocate_memory(&info, None) }, ash::Device::free_memory)
    }
}

impl Drop for Objects {
    fn drop(&mut self) {
        self.destructors.drain(..).rev().for_each(|destroy| destroy(&self.handle.device));
    }
}
