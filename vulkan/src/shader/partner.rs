//! The shaders that stand beside the one under test, so that it runs as it was written. A vertex shader feeds a fragment shader
//! from a buffer, and a geometry shader copies a vertex shader's outputs to one. Each declares the variables of the other with their
//! own types, as Vulkan's rules for matching demand.

use passproof_interp::interface::Varying;
use passproof_interp::reflection::{StageScalar, stage_scalars};
use passproof_ir::{
    CastOp, Editor, EntryPoint, ExecutionMode, Func, Global, IntOp, Linkage, List, Module, NoteKind, Op, Type,
    TypeKind, Value,
};
use spirv::{BuiltIn, Capability, Decoration, ExecutionModel, StorageClass};

use crate::job::{Shader, Stage};

pub(super) struct Partner {
    pub shader: Shader,
    /// What each word of one vertex in the buffer is.
    pub scalars: Vec<StageScalar>,
}

struct Builder {
    module: Module,
    func: Func,
    interface: Vec<Global>,
    /// Each scalar that is copied, with its variable and its path in that.
    scalars: Vec<(StageScalar, Global, Vec<u32>)>,
}

/// The vertex shader for a fragment shader that has these `inputs`. The first four words of a vertex are its position.
pub(super) fn feeding(module: &Module, inputs: &[Global], binding: u32) -> Partner {
    let mut builder = Builder::new(module);
    let float4 = builder.module.types.vector(Type::F32, 4);
    let position = builder.built_in(BuiltIn::Position, float4, StorageClass::Output);
    builder.add_scalars(position, position, &[], |_| true);
    for &input in inputs {
        let twin = builder.twin(input, module[input].ty, StorageClass::Output);
        builder.add_scalars(input, twin, &[], |_| true);
    }
    builder.finish(Stage::Vertex, binding, Vec::new())
}

/// The geometry shader that saves the `wanted` scalars of a vertex shader's `outputs`.
pub(super) fn capturing(
    module: &Module,
    outputs: &[Global],
    binding: u32,
    wanted: impl Fn(&StageScalar) -> bool,
) -> Partner {
    let mut builder = Builder::new(module);
    for &output in outputs.iter().filter(|&&output| stage_scalars(module, output).iter().any(&wanted)) {
        let of_one_vertex = builder.module.types.array(module[output].ty, 1);
        let twin = builder.twin(output, of_one_vertex, StorageClass::Input);
        builder.add_scalars(output, twin, &[0], &wanted);
    }
    let has_size =
        builder.scalars.iter().any(|(scalar, ..)| scalar.varying == Varying::BuiltIn(BuiltIn::PointSize as u32));
    let needed = [Capability::Geometry].into_iter().chain(has_size.then_some(Capability::GeometryPointSize));
    builder.module.shader.capabilities.extend(needed.map(|capability| capability as u32));
    use spirv::ExecutionMode::*;
    let modes = [(InputPoints, None), (OutputTriangleStrip, None), (Invocations, Some(1)), (OutputVertices, Some(1))];
    let modes = modes
        .map(|(mode, count)| ExecutionMode { mode: mode as u32, operands: Vec::from_iter(count.map(Value::Literal)) });
    builder.finish(Stage::Geometry, binding, modes.into())
}

/// The path to each scalar of a type, in order.
fn paths(module: &Module, ty: Type, prefix: &[u32]) -> Vec<Vec<u32>> {
    let Some(count) = module.types.part_count(ty) else { return vec![prefix.to_vec()] };
    let below = |index: u64| {
        paths(module, module.types.part(ty, index).unwrap_or(Type::VOID), &[prefix, &[index as u32]].concat())
    };
    (0..count).flat_map(below).collect()
}

fn access(editor: &mut Editor, variable: Global, ty: Type, indices: &[Value]) -> Value {
    if indices.is_empty() {
        return variable.into();
    }
    let pointer = editor.module.pointer_to(ty, editor.module[variable].space);
    editor.emit(Op::AccessChain, pointer, &[&[variable.into()], indices].concat())
}

impl Builder {
    /// Keeps the types of `original`, and nothing that it does.
    fn new(original: &Module) -> Builder {
        let mut module = original.clone();
        original.funcs().for_each(|func| module[func].removed = true);
        original.globals().for_each(|global| module[global].removed = true);
        module.declared.clear();
        module.shader.version = (1, 5);
        let (name, ty) = (module.symbols.intern("main"), module.types.function(Type::VOID, &[], false));
        let func = module.add_func(name, ty, Linkage::Internal);
        Builder { module, func, interface: Vec::new(), scalars: Vec::new() }
    }

    fn variable(&mut self, ty: Type, class: StorageClass, decorations: &[(Decoration, u32)]) -> Global {
        let global = self.module.add_global(Default::default(), ty, class.into());
        let notes = decorations.iter().fold(List::EMPTY, |list, &(decoration, literal)| {
            self.module.notes.decorated(list, None, decoration, &[literal])
        });
        self.module[global].notes = notes;
        self.interface.push(global);
        global
    }

    fn built_in(&mut self, built_in: BuiltIn, ty: Type, class: StorageClass) -> Global {
        self.variable(ty, class, &[(Decoration::BuiltIn, built_in as u32)])
    }

    /// The variable that matches `original` from the other side.
    fn twin(&mut self, original: Global, ty: Type, class: StorageClass) -> Global {
        let twin = self.variable(ty, class, &[]);
        let kept = [Decoration::Location, Decoration::Component, Decoration::BuiltIn, Decoration::RelaxedPrecision]
            .map(|it| it as u32);
        let notes = self.module[original].notes;
        self.module[twin].notes = self.module.notes.filtered(
            notes,
            |note| matches!(note.kind, NoteKind::Decoration { decoration, .. } if kept.contains(&decoration)),
        );
        twin
    }

    fn add_scalars(&mut self, original: Global, twin: Global, prefix: &[u32], wanted: impl Fn(&StageScalar) -> bool) {
        let all = stage_scalars(&self.module, original).into_iter().zip(paths(
            &self.module,
            self.module[original].ty,
            prefix,
        ));
        self.scalars.extend(all.filter(|(scalar, _)| wanted(scalar)).map(|(scalar, path)| (scalar, twin, path)));
    }

    /// A block that is one array of words, at `binding` of the first set.
    fn buffer(&mut self, binding: u32, is_written: bool) -> Global {
        let module = &mut self.module;
        let array = module.types.distinct(TypeKind::RuntimeArray { element: Type::I32 }, &[]);
        let notes = module.notes.decorated(List::EMPTY, None, Decoration::ArrayStride, &[4]);
        module.annotate_type(array, notes);
        let block = module.types.distinct(TypeKind::Struct { packed: false }, &[array]);
        let mut notes = module.notes.decorated(List::EMPTY, None, Decoration::Block, &[]);
        notes = module.notes.decorated(notes, Some(0), Decoration::Offset, &[0]);
        if !is_written {
            notes = module.notes.decorated(notes, Some(0), Decoration::NonWritable, &[]);
        }
        module.annotate_type(block, notes);
        self.variable(
            block,
            StorageClass::StorageBuffer,
            &[(Decoration::DescriptorSet, 0), (Decoration::Binding, binding)],
        )
    }

    fn finish(mut self, stage: Stage, binding: u32, modes: Vec<ExecutionMode>) -> Partner {
        let captures = stage == Stage::Geometry;
        let (model, numbering) = if captures {
            (ExecutionModel::Geometry, BuiltIn::PrimitiveId)
        } else {
            (ExecutionModel::Vertex, BuiltIn::VertexIndex)
        };
        let (buffer, vertex) =
            (self.buffer(binding, captures), self.built_in(numbering, Type::I32, StorageClass::Input));
        let Builder { mut module, func, interface, scalars } = self;
        let block = module[func].append_block();
        let mut editor = module.edit(func);
        let number = |editor: &mut Editor, number: usize| editor.module.int(Type::I32, number as i64);
        let vertex = editor.at_end(block).emit(Op::Load, Type::I32, &[vertex.into()]);
        let (zero, stride) = (number(&mut editor, 0), number(&mut editor, scalars.len()));
        let first = editor.int(IntOp::Mul, vertex, stride);
        for (position, (scalar, variable, path)) in scalars.iter().enumerate() {
            let path: Vec<Value> = path.iter().map(|&index| number(&mut editor, index as usize)).collect();
            let position = number(&mut editor, position);
            let index = editor.int(IntOp::Add, first, position);
            let word = (access(&mut editor, buffer, Type::I32, &[zero, index]), Type::I32);
            let varying = (access(&mut editor, *variable, scalar.ty, &path), scalar.ty);
            let (from, to) = if captures { (varying, word) } else { (word, varying) };
            let mut value = editor.emit(Op::Load, from.1, &[from.0]);
            if from.1 != to.1 {
                value = editor.cast(CastOp::Bitcast, value, to.1);
            }
            editor.emit(Op::Store, Type::VOID, &[to.0, value]);
        }
        editor.emit(Op::Return, Type::VOID, &[]);
        drop(editor);
        module.shader.entry_points =
            vec![EntryPoint { stage: model as u32, func, name: module[func].name, interface, modes }];
        let shader = Shader { stage, code: passproof_formats::write(&module).into(), entry: "main".to_owned() };
        Partner { shader, scalars: scalars.into_iter().map(|(scalar, ..)| scalar).collect() }
    }
}
