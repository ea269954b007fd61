//! Vulkan objects that are destroyed when they are dropped, and their names.

use std::{ffi::CString, sync::Arc};

use ash::{prelude::VkResult, vk};
use gpu_core::backend::{self, Result};

use crate::{device::Shared, error::from_vulkan};

pub fn c_string(label: &str) -> CString {
    CString::new(&*backend::without_nul(label)).expect("no NUL is left")
}

/// A Vulkan object that is destroyed when it is dropped, which must be after the GPU's last use.
pub struct Owned<H: Destroy> {
    pub raw: H,
    pub device: Arc<Shared>,
}

impl<H: Destroy> Owned<H> {
    /// Takes the result of creating an object on `device`.
    pub fn new(device: &Arc<Shared>, created: VkResult<H>) -> Result<Self> {
        Ok(Self { raw: created.map_err(from_vulkan)?, device: device.clone() })
    }

    /// Gives the object its label in debugging tools.
    pub fn named(self, label: &str) -> Self {
        if let Some(debug_utils) = self.device.debug_utils.as_ref().filter(|_| !label.is_empty()) {
            let name = c_string(label);
            let info = vk::DebugUtilsObjectNameInfoEXT::default()
                .object_handle(self.raw)
                .object_name(&name);
            // SAFETY: the object is this device's, and no other thread has it yet. It works the same
            // without a name, so failure is ignored.
            _ = unsafe { debug_utils.set_debug_utils_object_name(&info) };
        }
        self
    }
}

impl<H: Destroy> Drop for Owned<H> {
    fn drop(&mut self) {
        // SAFETY: the object is this device's, and its owner has kept it until the GPU was done.
        unsafe { self.raw.destroy(&self.device.raw) }
    }
}

pub trait Destroy: vk::Handle + Copy {
    unsafe fn destroy(self, device: &ash::Device);
}

macro_rules! destroy {
    ($($handle:ident => $destroy:ident,)*) => {$(
        impl Destroy for vk::$handle {
            unsafe fn destroy(self, device: &ash::Device) {
                // SAFETY: the caller's.
                unsafe { device.$destroy(self, None) }
            }
        }
    )*};
}

destroy! {
    Buffer => destroy_buffer,
    CommandPool => destroy_command_pool,
    DescriptorPool => destroy_descriptor_pool,
    DescriptorSetLayout => destroy_descriptor_set_layout,
    DescriptorUpdateTemplate => destroy_descriptor_update_template,
    Fence => destroy_fence,
    Image => destroy_image,
    ImageView => destroy_image_view,
    Pipeline => destroy_pipeline,
    PipelineLayout => destroy_pipeline_layout,
    QueryPool => destroy_query_pool,
    Sampler => destroy_sampler,
    Semaphore => destroy_semaphore,
    ShaderModule => destroy_shader_module,
}
