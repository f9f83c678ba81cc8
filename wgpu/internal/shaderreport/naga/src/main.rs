//! Translates a compute shader as wgpu does, with one of the versions of naga
//! that Weft's drivers hold.
//!
//!     translate VERSION STEM
//!
//! reads STEM.wgsl and writes STEM.spv, STEM.hlsl and STEM.metal. The options
//! are those of wgpu-hal's backends. For Vulkan they suit a device that has
//! robust buffer access and can zero workgroup memory itself, as AMD's does.
//! wgpu 0.19 always has that memory zeroed; later builds of wgpu-native never do.

use std::{env, error::Error, fs, process::ExitCode};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Defines a module that translates with one version. The versions' types are
/// distinct but mostly alike, so the arguments hold only what differs.
macro_rules! translator {
    (
        mod $name:ident uses $naga:ident;
        features: $($feature:ident),*;
        spirv: $spirv:expr;
        zeroes: $zeroes:expr;
        hlsl: |$text:ident, $options:ident, $module:ident, $info:ident| $write_hlsl:expr;
    ) => {
        mod $name {
            use super::Result;
            use $naga::back::spv::ZeroInitializeWorkgroupMemoryMode as Zeroing;
            use $naga::back::{hlsl, msl, spv};
            use $naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
            use $naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
            use $naga::{front::wgsl, Module};

            pub fn translate(stem: &str) -> Result<()> {
                let source = std::fs::read_to_string(format!("{stem}.wgsl"))?;
                let module = wgsl::parse_str(&source).map_err(|e| e.emit_to_string(&source))?;
                let features = Capabilities::empty() $(| Capabilities::$feature)*;
                let info = Validator::new(ValidationFlags::all(), features)
                    .validate(&module)
                    .map_err(|e| e.emit_to_string(&source))?;

                super::write(stem, "spv", to_spirv(&module, &info))?;
                super::write(stem, "hlsl", to_hlsl(&module, &info))?;
                // Metal has no doubles, so it is never given a shader with them.
                if source.contains(": f64") || source.contains("<f64>") {
                    return Ok(());
                }
                super::write(stem, "metal", to_msl(&module, &info))
            }

            fn bounds_checks(buffer: BoundsCheckPolicy) -> BoundsCheckPolicies {
                BoundsCheckPolicies {
                    index: BoundsCheckPolicy::Restrict,
                    buffer,
                    ..Default::default()
                }
            }

            // In the versions that can bound loops, the default options do, as wgpu's do.

            fn to_spirv(module: &Module, info: &ModuleInfo) -> Result<Vec<u8>> {
                let options = spv::Options {
                    lang_version: $spirv,
                    flags: spv::WriterFlags::empty(),
                    bounds_check_policies: bounds_checks(BoundsCheckPolicy::Unchecked),
                    zero_initialize_workgroup_memory: if $zeroes { Zeroing::Native } else { Zeroing::None },
                    ..Default::default()
                };
                let words = spv::write_vec(module, info, &options, None)?;
                Ok(words.into_iter().flat_map(u32::to_le_bytes).collect())
            }

            fn to_hlsl($module: &Module, $info: &ModuleInfo) -> Result<Vec<u8>> {
                // Bindings take the spaces of their groups, 0 and 1.
                let root_constants = |register| Some(hlsl::BindTarget { space: 2, register, ..Default::default() });
                let $options = &hlsl::Options {
                    push_constants_target: root_constants(0),
                    special_constants_binding: root_constants(1),
                    zero_initialize_workgroup_memory: $zeroes,
                    ..Default::default()
                };
                let mut source = String::new();
                let $text = &mut source;
                for entry_point in $write_hlsl?.entry_point_names {
                    entry_point?;
                }
                Ok(source.into_bytes())
            }

            fn to_msl(module: &Module, info: &ModuleInfo) -> Result<Vec<u8>> {
                let options = msl::Options {
                    lang_version: (2, 4),
                    zero_initialize_workgroup_memory: $zeroes,
                    bounds_check_policies: bounds_checks(BoundsCheckPolicy::Restrict),
                    ..Default::default()
                };
                let (source, translation) = msl::write_string(module, info, &options, &Default::default())?;
                for entry_point in translation.entry_point_names {
                    entry_point?;
                }
                Ok(source.into_bytes())
            }
        }
    };
}

translator! {
    mod v19 uses naga19;
    features: PUSH_CONSTANT;
    spirv: (1, 0);
    zeroes: true;
    hlsl: |text, options, module, info| hlsl::Writer::new(text, options).write(module, info);
}

translator! {
    mod v22 uses naga22;
    features: PUSH_CONSTANT;
    spirv: (1, 0);
    zeroes: false;
    hlsl: |text, options, module, info| hlsl::Writer::new(text, options).write(module, info, None);
}

translator! {
    mod v27 uses naga27;
    features: PUSH_CONSTANT, SUBGROUP, SHADER_FLOAT16, SHADER_FLOAT16_IN_FLOAT32, FLOAT64, SHADER_INT64;
    spirv: (1, 6);
    zeroes: false;
    hlsl: |text, options, module, info| hlsl::Writer::new(text, options, &Default::default()).write(module, info, None);
}

fn write(stem: &str, extension: &str, translation: Result<Vec<u8>>) -> Result<()> {
    let bytes = translation.map_err(|e| format!("translating to .{extension}: {e}"))?;
    Ok(fs::write(format!("{stem}.{extension}"), bytes)?)
}

fn main() -> ExitCode {
    let args: Vec<String> = env::args().skip(1).collect();
    let result = match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["0.19", stem] => v19::translate(stem),
        ["22", stem] => v22::translate(stem),
        ["27", stem] => v27::translate(stem),
        _ => Err("usage: translate 0.19|22|27 STEM".into()),
    };
    if let Err(e) = result {
        eprintln!("{e}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
