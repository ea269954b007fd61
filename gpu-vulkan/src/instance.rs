//! The Vulkan loader and instance, and the validation layer's messages.

use std::{
    ffi::{CStr, c_void},
    sync::OnceLock,
};

use ash::{ext::debug_utils, khr::portability_enumeration, vk};
use gpu_core::backend::Result;

use crate::error::{failed, from_vulkan};

const VALIDATION_LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";

/// naga gives array strides to arrays outside buffers, which SPIR-V forbids and drivers ignore.
const KNOWN_NAGA_FAULT: &CStr = c"VUID-StandaloneSpirv-None-10684";

pub struct Instance {
    pub raw: ash::Instance,
    /// Those that are turned on.
    pub extensions: Vec<&'static CStr>,
    pub loader: ash::Entry,
}

impl Instance {
    /// The process's instance. It is never destroyed: creating one is slow, and drivers crash when
    /// they are unloaded while another thread uses them.
    pub fn get(validation: bool) -> Result<&'static Self> {
        static INSTANCES: [OnceLock<Result<Instance>>; 2] = [const { OnceLock::new() }; 2];
        let instance = INSTANCES[usize::from(validation)].get_or_init(|| Self::new(validation));
        instance.as_ref().map_err(Clone::clone)
    }

    fn new(validation: bool) -> Result<Self> {
        // SAFETY: this loads the system's Vulkan loader, which stays loaded.
        let loader = unsafe { ash::Entry::load() }
            .map_err(|error| failed(format_args!("no Vulkan loader: {error}")))?;
        // SAFETY: these only query the loader.
        let (offered, layers) = unsafe {
            (
                loader.enumerate_instance_extension_properties(None),
                loader.enumerate_instance_layer_properties(),
            )
        };
        let (offered, layers) = (offered.map_err(from_vulkan)?, layers.map_err(from_vulkan)?);
        let has = |name: &CStr| offered.iter().any(|it| it.extension_name_as_c_str() == Ok(name));
        let wanted = [debug_utils::NAME, portability_enumeration::NAME].into_iter();
        #[cfg(feature = "present")]
        let wanted = wanted.chain(crate::surface::INSTANCE_EXTENSIONS);
        let extensions: Vec<_> = wanted.filter(|name| has(name)).collect();
        let names: Vec<_> = extensions.iter().map(|name| name.as_ptr()).collect();
        let validation =
            validation && layers.iter().any(|it| it.layer_name_as_c_str() == Ok(VALIDATION_LAYER));
        let layers = Vec::from_iter(validation.then_some(VALIDATION_LAYER.as_ptr()));

        let application = vk::ApplicationInfo::default()
            .engine_name(c"gpu-dispatch")
            .api_version(vk::API_VERSION_1_3);
        let mut info = vk::InstanceCreateInfo::default()
            .application_info(&application)
            .enabled_extension_names(&names)
            .enabled_layer_names(&layers);
        if has(portability_enumeration::NAME) {
            info.flags |= vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR;
        }
        // SAFETY: the loader offers each extension and layer that is named.
        let raw = unsafe { loader.create_instance(&info, None) }.map_err(from_vulkan)?;

        if validation && has(debug_utils::NAME) {
            use vk::{
                DebugUtilsMessageSeverityFlagsEXT as Severity,
                DebugUtilsMessageTypeFlagsEXT as Type,
            };
            let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
                .message_severity(Severity::WARNING | Severity::ERROR)
                .message_type(Type::VALIDATION)
                .pfn_user_callback(Some(log_message));
            // SAFETY: the extension is on, and the messenger lasts as long as the instance.
            unsafe {
                debug_utils::Instance::new(&loader, &raw).create_debug_utils_messenger(&info, None)
            }
            .map_err(from_vulkan)?;
        }
        Ok(Self { raw, extensions, loader })
    }
}

unsafe extern "system" fn log_message(
    severity: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT,
    _: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer passes valid data, whose strings are null or end in NUL.
    let (id, message) = unsafe { ((*data).message_id_name_as_c_str(), (*data).message_as_c_str()) };
    if id != Some(KNOWN_NAGA_FAULT) {
        let is_error = severity.contains(vk::DebugUtilsMessageSeverityFlagsEXT::ERROR);
        let level = if is_error { log::Level::Error } else { log::Level::Warn };
        let [id, message] = [id, message].map(|text| text.unwrap_or_default().to_string_lossy());
        log::log!(level, "[{id}] {message}");
    }
    vk::FALSE
}
