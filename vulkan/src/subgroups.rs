//! How a device forms subgroups. The interpreter takes them to be runs of consecutive invocations, as nearly all devices have
//! them, but Vulkan does not promise that. So the device is asked, with a shader that writes where each invocation is.

use crate::job::{Binding, Command, Descriptor, Job, Kind, Pipeline, Results, Run, Shader, Stage, bytes_of};

const PROBE: &str = r#"OpCapability Shader
OpCapability GroupNonUniform
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %index %subgroup %lane %size %places
OpExecutionMode %main LocalSize WORKGROUP
OpDecorate %index BuiltIn LocalInvocationIndex
OpDecorate %subgroup BuiltIn SubgroupId
OpDecorate %lane BuiltIn SubgroupLocalInvocationId
OpDecorate %size BuiltIn SubgroupSize
OpDecorate %places DescriptorSet 0
OpDecorate %places Binding 0
OpDecorate %array ArrayStride 16
OpDecorate %block Block
OpMemberDecorate %block 0 Offset 0
%void = OpTypeVoid
%signature = OpTypeFunction %void
%uint = OpTypeInt 32 0
%place = OpTypeVector %uint 4
%array = OpTypeRuntimeArray %place
%block = OpTypeStruct %array
%input = OpTypePointer Input %uint
%to_block = OpTypePointer StorageBuffer %block
%to_place = OpTypePointer StorageBuffer %place
%zero = OpConstant %uint 0
%index = OpVariable %input Input
%subgroup = OpVariable %input Input
%lane = OpVariable %input Input
%size = OpVariable %input Input
%places = OpVariable %to_block StorageBuffer
%main = OpFunction %void None %signature
%entry = OpLabel
%i = OpLoad %uint %index
%g = OpLoad %uint %subgroup
%l = OpLoad %uint %lane
%s = OpLoad %uint %size
%value = OpCompositeConstruct %place %i %g %l %s
%pointer = OpAccessChain %to_place %places %zero %i
OpStore %pointer %value
OpReturn
OpFunctionEnd
"#;

/// The job that asks about workgroups of this size. `subgroup` is as in [`Pipeline`].
pub(crate) fn probe([x, y, z]: [u32; 3], subgroup: Option<u32>) -> Job {
    let mut code =
        passproof_formats::assemble(&PROBE.replace("WORKGROUP", &format!("{x} {y} {z}"))).expect("the probe assembles");
    code[4..8].copy_from_slice(&0x0001_0500u32.to_ne_bytes());
    let pipeline = Pipeline {
        shaders: vec![Shader { stage: Stage::Compute, code: code.into(), entry: "main".to_owned() }],
        bindings: vec![Binding { set: 0, binding: 0, kind: Kind::StorageBuffer, count: 1, stage: Stage::Compute }],
        subgroup,
        ..Pipeline::default()
    };
    let descriptors = vec![Descriptor { contents: bytes_of((0..4 * x * y * z).map(|_| 0)), ..Descriptor::default() }];
    Job {
        pipeline,
        runs: vec![Run { descriptors, push_constants: Default::default(), command: Command::Dispatch([1; 3]) }],
    }
}

/// Whether the results of a probe show runs of `size` consecutive invocations.
pub(crate) fn are_consecutive(results: &[Results], size: u32) -> bool {
    let expected =
        |count: usize| bytes_of((0..count as u32).flat_map(|index| [index, index / size, index % size, size]));
    results.iter().flat_map(|results| &results.descriptors).all(|places| *places == expected(places.len() / 16))
}
