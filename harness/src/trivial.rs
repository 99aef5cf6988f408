//! The module that any compiler takes.

use std::sync::Arc;

use passproof_ir::{DataLayout, Dialect, EntryPoint, ExecutionMode, Linkage, Module, Op, Shader, Type, Value};
use spirv::{Capability, ExecutionModel, MemoryModel};

/// One function that does nothing.
pub(crate) fn module(dialect: Dialect, triple: &str) -> Module {
    let is_shader = dialect == Dialect::Spirv;
    let layout = if is_shader { DataLayout::logical() } else { DataLayout::default() };
    let mut module = Module::new(dialect, Arc::new(layout));
    module.triple = module.symbols.intern(triple);
    let (name, ty) = (module.symbols.intern("main"), module.types.function(Type::VOID, &[], false));
    let func = module.add_func(name, ty, if is_shader { Linkage::Internal } else { Linkage::External });
    let entry = module[func].append_block();
    module.edit(func).at_end(entry).emit(Op::Return, Type::VOID, &[]);
    if is_shader {
        let size = ExecutionMode { mode: spirv::ExecutionMode::LocalSize as u32, operands: vec![Value::Literal(1); 3] };
        let stage = ExecutionModel::GLCompute as u32;
        module.shader = Shader {
            version: (1, 0),
            capabilities: vec![Capability::Shader as u32],
            memory_model: MemoryModel::GLSL450 as u32,
            entry_points: vec![EntryPoint { stage, func, name, interface: Vec::new(), modes: vec![size] }],
            ..Shader::default()
        };
    }
    module
}
