//! A run as an AmberScript, the form in which driver teams and the Vulkan CTS take a test.

use std::fmt::Write;

use passproof_check::compare::Expected;
use passproof_interp::image::{Address, Dim};
use spirv::Capability;

use crate::job::{
    Binding, Bytes, Command, Descriptor, Draw, Format, Image, Job, Kind, Pipeline, Run, Shader, Stage, bytes_of, word,
};
use crate::shader::{Located, Place};
use crate::support::Support;

/// Amber switches on only the features that a script names.
const FEATURES: [(Capability, &str); 29] = {
    use Capability::*;
    [
        (Geometry, "geometryShader"),
        (GeometryPointSize, "shaderTessellationAndGeometryPointSize"),
        (Float64, "shaderFloat64"),
        (Int64, "shaderInt64"),
        (Int16, "shaderInt16"),
        (Float16, "Float16Int8Features.shaderFloat16"),
        (Int8, "Float16Int8Features.shaderInt8"),
        (StorageBuffer8BitAccess, "Storage8BitFeatures.storageBuffer8BitAccess"),
        (UniformAndStorageBuffer8BitAccess, "Storage8BitFeatures.uniformAndStorageBuffer8BitAccess"),
        (StoragePushConstant8, "Storage8BitFeatures.storagePushConstant8"),
        (StorageBuffer16BitAccess, "Storage16BitFeatures.storageBuffer16BitAccess"),
        (UniformAndStorageBuffer16BitAccess, "Storage16BitFeatures.uniformAndStorageBuffer16BitAccess"),
        (StoragePushConstant16, "Storage16BitFeatures.storagePushConstant16"),
        (VariablePointers, "VariablePointerFeatures.variablePointers"),
        (VariablePointersStorageBuffer, "VariablePointerFeatures.variablePointersStorageBuffer"),
        (VulkanMemoryModel, "VulkanMemoryModelFeatures.vulkanMemoryModel"),
        (VulkanMemoryModelDeviceScope, "VulkanMemoryModelFeatures.vulkanMemoryModelDeviceScope"),
        (ImageGatherExtended, "shaderImageGatherExtended"),
        (ClipDistance, "shaderClipDistance"),
        (CullDistance, "shaderCullDistance"),
        (MinLod, "shaderResourceMinLod"),
        (SampleRateShading, "sampleRateShading"),
        (InterpolationFunction, "sampleRateShading"),
        (StorageImageReadWithoutFormat, "shaderStorageImageReadWithoutFormat"),
        (StorageImageWriteWithoutFormat, "shaderStorageImageWriteWithoutFormat"),
        (UniformBufferArrayDynamicIndexing, "shaderUniformBufferArrayDynamicIndexing"),
        (SampledImageArrayDynamicIndexing, "shaderSampledImageArrayDynamicIndexing"),
        (StorageBufferArrayDynamicIndexing, "shaderStorageBufferArrayDynamicIndexing"),
        (StorageImageArrayDynamicIndexing, "shaderStorageImageArrayDynamicIndexing"),
    ]
};

/// Amber draws nothing without one.
const IDLE_FRAGMENT_SHADER: &str = r#"SHADER fragment fragment_shader SPIRV-ASM TARGET_ENV spv1.0
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main"
OpExecutionMode %main OriginUpperLeft
%void = OpTypeVoid
%signature = OpTypeFunction %void
%main = OpFunction %void None %signature
%entry = OpLabel
OpReturn
OpFunctionEnd
END
"#;

/// The script has three parts that grow side by side.
#[derive(Default)]
struct Script {
    /// What the run has and Amber cannot express.
    lacks: Vec<&'static str>,
    declarations: String,
    pipeline: String,
}

/// Appends a line to a string, which cannot fail.
macro_rules! line {
    ($text:expr, $($format:tt)*) => { _ = writeln!($text, $($format)*) };
}

/// The first run of `job`. `expectation` is what one scalar must be, with where it lies if it is a word of its own.
pub(crate) fn script(job: &Job, expectation: Option<(Option<Located>, Expected)>, support: &Support) -> String {
    let (Job { pipeline, runs }, mut script) = (job, Script::default());
    let Some(run) = runs.first() else { return String::new() };
    script.shaders(pipeline);
    script.descriptors(pipeline, run);
    let (kind, command) = match &run.command {
        Command::Dispatch([x, y, z]) => ("compute", format!("{x} {y} {z}")),
        Command::Draw(draw) => ("graphics", script.draw(pipeline, draw)),
    };
    let is_float = |place| {
        let format = match place {
            Place::Descriptor(index) => run.descriptors[index].format,
            Place::Colour(location) => pipeline.colours[location].unwrap_or_default(),
            Place::Depths => Format::DEPTH,
        };
        format.name().ends_with("SFLOAT")
    };
    script.lacks.extend(matches!(expectation, Some((None, _))).then_some("a check of a narrow channel"));
    let check = expectation.and_then(|(located, expected)| located.map(|it| expect(it, &expected, is_float(it.place))));
    let mut text =
        format!("#!amber\n# Found by passproof on {} ({}).\n", one_line(&support.name), one_line(&support.driver));
    script.lacks.sort_unstable();
    script.lacks.dedup();
    script.lacks.iter().for_each(|what| {
        line!(text, "# Amber cannot express {what}, so this may not show the fault. `passproof replay` does.")
    });
    let Script { declarations, pipeline: bindings, .. } = script;
    line!(
        text,
        "\n{}\n{declarations}\nPIPELINE {kind} pipeline\n{bindings}END\n\nRUN pipeline {command}",
        features(pipeline)
    );
    text + &check.unwrap_or_default()
}

fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}

fn features(pipeline: &Pipeline) -> String {
    let declared = |shader: &Shader| {
        let words = (5..).map_while(|index| word(&shader.code, index)).collect::<Vec<u32>>();
        let first = 2 << 16 | spirv::Op::Capability as u32;
        Vec::from_iter(words.chunks_exact(2).take_while(|it| it[0] == first).map(|it| it[1]))
    };
    let capabilities: Vec<u32> = pipeline.shaders.iter().flat_map(declared).collect();
    let writes = |stage| pipeline.bindings.iter().any(|it| it.stage == stage && it.kind.is_storage());
    let others = [
        (writes(Stage::Geometry), "vertexPipelineStoresAndAtomics"),
        (writes(Stage::Fragment), "fragmentStoresAndAtomics"),
        (pipeline.subgroup.is_some(), "SubgroupSizeControl.subgroupSizeControl"),
    ];
    let rows = FEATURES.into_iter().map(|(capability, name)| (capabilities.contains(&(capability as u32)), name));
    rows.chain(others).filter(|row| row.0).map(|(_, name)| format!("DEVICE_FEATURE {name}\n")).collect()
}

fn words_text(bytes: &[u8]) -> String {
    let word = |bytes: &[u8]| format!("{:#x}", bytes.iter().rev().fold(0, |all, &byte| all << 8 | u32::from(byte)));
    bytes.chunks(32).map(|row| format!("  {}\n", Vec::from_iter(row.chunks(4).map(word)).join(" "))).collect()
}

/// Amber takes a number for each channel, or one for a packed texel.
fn texels_text(format: Format, bytes: &[u8]) -> String {
    let name = format.name();
    let len = if name.starts_with("R8") {
        1
    } else if name.starts_with("R16") {
        2
    } else {
        4
    };
    let channel = |bytes: &[u8]| {
        let bits = bytes.iter().rev().fold(0, |all, &byte| all << 8 | u32::from(byte));
        match len {
            _ if !name.ends_with("SFLOAT") => format!("{bits:#x}"),
            2 => float_text(passproof_interp::primitive::Format(16).value(bits.into())),
            _ => float_text(f32::from_bits(bits).into()),
        }
    };
    bytes.chunks(8 * len).map(|row| format!("  {}\n", Vec::from_iter(row.chunks(len).map(channel)).join(" "))).collect()
}

/// Amber tells a float from an integer by its point.
fn float_text(value: f64) -> String {
    format!("{value:.9e}")
}

fn expect(Located { place, byte, channel }: Located, expected: &Expected, is_float: bool) -> String {
    let Expected { leaf, allowed, bounds, seen } = *expected;
    let word = |leaf: usize| seen.values.row(leaf)[0] as u32;
    let (name, is_exact) = (place_name(place), allowed.unspecified as u32 == 0);
    let float = |word: u32| float_text(f32::from_bits(word).into());
    let Some(channel) = channel else {
        let range = bounds
            .map(|[low, high]| format!("# The float here lies between {low:e} and {high:e}.\n"))
            .unwrap_or_default();
        return match place {
            // A fragment is discarded just if its depth stays as it was.
            Place::Depths => format!(
                "EXPECT {name} IDX {byte} {} {}\n",
                if allowed.bits == 0 { "NE" } else { "EQ" },
                float(Draw::BLANK)
            ),
            _ if is_exact => format!("EXPECT {name} IDX {byte} EQ {:#x}\n", allowed.bits as u32),
            _ => format!("{range}EXPECT {name} IDX {byte} NE {:#x}\n", word(leaf)),
        };
    };
    // A check begins at the first channel of a texel. Those before the wrong one are as the driver gave them.
    let [low, high] = bounds.unwrap_or([f32::from_bits(allowed.bits as u32).into(); 2]);
    let last = if is_float { (low.midpoint(high) as f32).to_bits() } else { allowed.bits as u32 };
    let words = (leaf - channel..leaf).map(word).chain([last]);
    let values = Vec::from_iter(words.map(|word| if is_float { float(word) } else { format!("{word:#x}") })).join(" ");
    let tolerance = if is_float {
        format!("TOLERANCE {} ", float_text((high - low) / 2.0 + high.abs() * 1e-6))
    } else {
        String::new()
    };
    format!("EXPECT {name} IDX {} {tolerance}EQ {values}\n", byte - 4 * channel)
}

fn place_name(place: Place) -> String {
    match place {
        Place::Descriptor(index) => format!("resource_{index}"),
        Place::Colour(location) => format!("colour_{location}"),
        Place::Depths => "depths".to_owned(),
    }
}

impl Script {
    fn shaders(&mut self, pipeline: &Pipeline) {
        for Shader { stage, code, entry } in &pipeline.shaders {
            let (stage, text) =
                (format!("{stage:?}").to_lowercase(), passproof_formats::disassemble(code).unwrap_or_default());
            let minor = word(code, 1).unwrap_or(0) >> 8 & 0xff;
            // A line of a string must not end the shader.
            let text = text.replace("END", "\\END");
            line!(self.declarations, "SHADER {stage} {stage}_shader SPIRV-ASM TARGET_ENV spv1.{minor}\n{text}END\n");
            // Amber takes constants of four bytes only.
            let (narrow, other): (Vec<_>, Vec<_>) = pipeline.constants.iter().partition(|(_, bytes)| bytes.len() == 4);
            let constant =
                |(id, bytes): &(u32, Bytes)| format!(" SPECIALIZE {id} AS uint32 {}", word(bytes, 0).unwrap_or(0));
            self.lacks.extend((!other.is_empty()).then_some("a specialisation constant that is not 32 bits wide"));
            let entry = one_line(entry);
            line!(
                self.pipeline,
                "  ATTACH {stage}_shader ENTRY_POINT {entry}{}",
                String::from_iter(narrow.into_iter().map(constant))
            );
        }
        if let Some(size) = pipeline.subgroup {
            line!(self.pipeline, "  SUBGROUP compute_shader\n    REQUIRED_SIZE {size}\n  END");
        }
    }

    fn descriptors(&mut self, pipeline: &Pipeline, run: &Run) {
        let mut descriptors = run.descriptors.iter().enumerate();
        for &Binding { set, binding, kind, count, .. } in &pipeline.bindings {
            let elements: Vec<_> = descriptors.by_ref().take(count as usize).collect();
            elements.iter().for_each(|&(index, descriptor)| self.declare(index, kind, descriptor));
            let names =
                |stem: &str| Vec::from_iter(elements.iter().map(|(index, _)| format!("{stem}_{index}"))).join(" ");
            let array = if count > 1 { "_ARRAY" } else { "" };
            let role = match kind {
                Kind::Sampler => {
                    line!(
                        self.pipeline,
                        "  BIND SAMPLER{array} {} DESCRIPTOR_SET {set} BINDING {binding}",
                        names("sampler")
                    );
                    continue;
                }
                Kind::CombinedImageSampler => {
                    self.lacks.extend((count > 1).then_some("a sampler for each element of an array"));
                    format!("combined_image_sampler SAMPLER sampler_{}", elements.first().map_or(0, |first| first.0))
                }
                Kind::InputAttachment => {
                    self.lacks.push("an input attachment");
                    continue;
                }
                Kind::SampledImage => "sampled_image".to_owned(),
                Kind::StorageImage => "storage_image".to_owned(),
                Kind::UniformTexelBuffer => "uniform_texel_buffer".to_owned(),
                Kind::StorageTexelBuffer => "storage_texel_buffer".to_owned(),
                Kind::UniformBuffer => "uniform".to_owned(),
                Kind::StorageBuffer => "storage".to_owned(),
            };
            line!(
                self.pipeline,
                "  BIND BUFFER{array} {} AS {role} DESCRIPTOR_SET {set} BINDING {binding}",
                names("resource")
            );
        }
        if !run.push_constants.is_empty() {
            line!(
                self.declarations,
                "BUFFER push_constants DATA_TYPE uint32 DATA\n{}END",
                words_text(&run.push_constants)
            );
            line!(self.pipeline, "  BIND BUFFER push_constants AS push_constant");
        }
    }

    fn declare(
        &mut self,
        index: usize,
        kind: Kind,
        Descriptor { contents, format, image, sampler, compares }: &Descriptor,
    ) {
        let name = place_name(Place::Descriptor(index));
        match (kind, image) {
            (Kind::UniformBuffer | Kind::StorageBuffer, _) => {
                line!(self.declarations, "BUFFER {name} DATA_TYPE uint32 DATA\n{}END", words_text(contents))
            }
            (Kind::UniformTexelBuffer | Kind::StorageTexelBuffer, _) => {
                line!(
                    self.declarations,
                    "BUFFER {name} DATA_TYPE {} DATA\n{}END",
                    format.name(),
                    texels_text(*format, contents)
                )
            }
            (_, Some(image)) => self.image(&name, *image, *format, contents),
            (_, None) => {}
        }
        if let Some(sampler) = sampler {
            let filter = if sampler.linear { "linear" } else { "nearest" };
            let address = match sampler.address {
                Address::Repeat => "repeat",
                Address::Mirror => "mirrored_repeat",
                Address::Clamp => "clamp_to_edge",
            };
            let addresses = String::from_iter(["U", "V", "W"].map(|axis| format!(" ADDRESS_MODE_{axis} {address}")));
            let comparison = ["", " COMPARE on COMPARE_OP less", " COMPARE on COMPARE_OP greater"];
            let comparison = comparison[usize::from(*compares) << u32::from(sampler.greater)];
            line!(
                self.declarations,
                "SAMPLER sampler_{index} MAG_FILTER {filter} MIN_FILTER {filter}{addresses} MAX_LOD 16.0{comparison}"
            );
        }
    }

    fn image(&mut self, name: &str, image: Image, format: Format, contents: &[u8]) {
        let is_plain = image.layers == 1 && !image.arrayed && image.samples == 1;
        self.lacks.extend((!is_plain).then_some("an image with layers, faces or samples"));
        self.lacks.extend((image.levels > 1).then_some("the texels of a mip level"));
        let [width, height, depth] = image.size;
        let size = match image.dim {
            Dim::Buffer | Dim::Line => format!("DIM_1D WIDTH {width}"),
            Dim::Plane | Dim::Cube => format!("DIM_2D WIDTH {width} HEIGHT {height}"),
            Dim::Volume => format!("DIM_3D WIDTH {width} HEIGHT {height} DEPTH {depth}"),
        };
        let first_layer: Vec<u8> =
            contents.iter().copied().cycle().take((width * height * depth * image.texel_bytes) as usize).collect();
        let texels = texels_text(format, &first_layer);
        line!(
            self.declarations,
            "IMAGE {name} FORMAT {} MIP_LEVELS {} {size} DATA\n{texels}END",
            format.name(),
            image.levels
        );
    }

    /// Gives the words of its command.
    fn draw(&mut self, pipeline: &Pipeline, draw: &Draw) -> String {
        let ([width, height], [x, y], side) = (draw.framebuffer, draw.origin, Draw::VIEWPORT);
        line!(self.pipeline, "  FRAMEBUFFER_SIZE {width} {height}\n  VIEWPORT {x}.0 {y}.0 SIZE {side}.0 {side}.0");
        let blank = bytes_of([Draw::BLANK]);
        for (location, format) in
            pipeline.colours.iter().enumerate().filter_map(|(location, format)| Some((location, (*format)?)))
        {
            self.image(&place_name(Place::Colour(location)), Image::flat(draw.framebuffer, 16), format, &blank);
            line!(self.pipeline, "  BIND BUFFER colour_{location} AS color LOCATION {location}");
        }
        for ((location, format), contents) in pipeline.attributes.iter().zip(&draw.vertex_buffers) {
            line!(self.declarations, "BUFFER attribute_{location} DATA_TYPE uint32 DATA\n{}END", words_text(contents));
            line!(
                self.pipeline,
                "  VERTEX_DATA attribute_{location} LOCATION {location} FORMAT {} STRIDE 16",
                format.name()
            );
        }
        let topology = if pipeline.has(Stage::Fragment) {
            self.image("depths", Image::flat(draw.framebuffer, 4), Format::DEPTH, &blank);
            line!(
                self.pipeline,
                "  BIND BUFFER depths AS depth_stencil\n  DEPTH\n    TEST on\n    WRITE on\n    COMPARE_OP always\n  END"
            );
            "TRIANGLE_LIST"
        } else {
            self.declarations += IDLE_FRAGMENT_SHADER;
            line!(self.pipeline, "  ATTACH fragment_shader");
            "POINT_LIST"
        };
        if pipeline.attributes.is_empty() {
            // Amber counts the vertices of a draw against its vertex data.
            line!(
                self.declarations,
                "BUFFER unused DATA_TYPE uint32 SIZE {} FILL 0",
                draw.first_vertex + draw.vertices
            );
            line!(self.pipeline, "  VERTEX_DATA unused LOCATION 0");
        }
        let Draw { first_vertex, vertices, instance, .. } = draw;
        format!("DRAW_ARRAY AS {topology} START_IDX {first_vertex} COUNT {vertices} START_INSTANCE {instance}")
    }
}
