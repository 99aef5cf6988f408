//! Each rewrite, on structs and arrays of every type of scalar, vector and matrix.

use std::sync::Arc;

use passproof_ir::{
    ConstKind, DataLayout, Dialect, Flags, FloatEncoding, InstData, Linkage, Module, Op, Type, TypeKind, Value,
};
use spirv::{Capability, Decoration, MemoryModel, StorageClass};

use crate::Template;
use crate::sketch::{Sketch, define};

/// Writes a function around a variable of the given type, which has three parts.
type Body = fn(&mut Sketch, Type) -> Value;

const BODIES: [(&str, &str, Body); 11] = [
    ("access chain", "stored and loaded", through_chains),
    ("longer access chain", "indexed at run time", through_longer_chains),
    ("whole load", "after stores to the parts", loaded_whole),
    ("whole store", "before a load of one part", stored_whole),
    ("variable", "copied to another", copied),
    ("variable with unused parts", "one part extracted", partly_extracted),
    ("initializer", "null", |sketch, ty| initialized(sketch, ty, |sketch, ty| sketch.module.zero(ty))),
    ("initializer", "composite", |sketch, ty| initialized(sketch, ty, |sketch, ty| sketch.pattern(ty, &mut 0))),
    ("initializer", "replicated", |sketch, ty| initialized(sketch, ty, replicated)),
    ("initializer", "specialised composite", |sketch, ty| initialized(sketch, ty, specialised)),
    ("initializer", "computed", |sketch, ty| initialized(sketch, ty, computed)),
];

#[derive(Clone, Copy)]
enum Shape {
    Scalar,
    Vector,
    Matrix,
}

pub(super) fn all() -> Vec<Template> {
    let int =
        |(bits, signed)| (TypeKind::Int { bits, signed }, format!("{}{bits}", if signed { "int" } else { "uint" }));
    let ints = [8, 16, 32, 64].into_iter().flat_map(|bits| [(bits, false), (bits, true)]).map(int);
    let floats =
        [16, 32, 64].map(|bits| (TypeKind::Float { bits, encoding: FloatEncoding::Ieee }, format!("float{bits}")));
    let mut templates = Vec::new();
    for (scalar, name) in
        [(TypeKind::Int { bits: 1, signed: false }, "bool".to_owned())].into_iter().chain(ints).chain(floats)
    {
        let shapes = [(Shape::Scalar, ""), (Shape::Vector, " vectors"), (Shape::Matrix, " matrices")];
        for (shape, shape_name) in &shapes[..if matches!(scalar, TypeKind::Float { .. }) { 3 } else { 2 }] {
            for (is_struct, kind) in [(true, "struct"), (false, "array")] {
                templates.extend(BODIES.map(|(rewrite, detail, body)| {
                    let mut module = empty_module();
                    let ty = aggregate(&mut module, scalar, *shape, is_struct);
                    let func = define(&mut module, "f", Linkage::Internal, |sketch| body(sketch, ty));
                    module[func].pointer = module[func].ty;
                    Template { rewrite, instance: format!("{kind} of {name}{shape_name}, {detail}"), module }
                }));
            }
        }
    }
    templates
}

fn empty_module() -> Module {
    use Capability::*;
    let mut module = Module::new(Dialect::Spirv, Arc::new(DataLayout::logical()));
    let capabilities = [Shader, Linkage, Int8, Int16, Int64, Float16, Float64, ReplicatedCompositesEXT];
    module.shader.capabilities = capabilities.map(|capability| capability as u32).into();
    module.shader.extensions.push(module.symbols.intern("SPV_EXT_replicated_composites"));
    (module.shader.version, module.shader.memory_model) = ((1, 5), MemoryModel::GLSL450 as u32);
    module
}

/// Three parts, each an array of two, so that the parts are split in turn.
fn aggregate(module: &mut Module, scalar: TypeKind, shape: Shape, is_struct: bool) -> Type {
    let types = &mut module.types;
    let scalar = types.intern(scalar);
    let column = types.vector(scalar, 3);
    let leaf = match shape {
        Shape::Scalar => scalar,
        Shape::Vector => column,
        Shape::Matrix => types.intern(TypeKind::Matrix { column, columns: 2 }),
    };
    let part = types.array(leaf, 2);
    if is_struct { types.structure(&[part; 3], false) } else { types.array(part, 3) }
}

fn part_type(sketch: &Sketch, ty: Type) -> Type {
    sketch.module.types.part(ty, 0).unwrap_or(ty)
}

fn variable(sketch: &mut Sketch, element: Type, init: Option<Value>) -> Value {
    let ty = sketch.module.pointer_to(element, StorageClass::Function.into());
    sketch.insert(InstData { element, ..InstData::new(Op::Variable, ty) }, init.as_slice()).into()
}

/// A variable that holds a new parameter.
fn filled(sketch: &mut Sketch, ty: Type) -> Value {
    let whole = variable(sketch, ty, None);
    sketch.store_param(ty, whole, None);
    whole
}

/// The address of a part of type `ty`.
fn chain(sketch: &mut Sketch, ty: Type, base: Value, index: i64, further: Option<Value>) -> Value {
    let pointer = sketch.module.pointer_to(ty, StorageClass::Function.into());
    let operands: Vec<Value> = [base, sketch.number(index)].into_iter().chain(further).collect();
    sketch.emit(Op::AccessChain, pointer, &operands)
}

fn with_parts_stored(sketch: &mut Sketch, ty: Type) -> Value {
    let (whole, part) = (variable(sketch, ty, None), part_type(sketch, ty));
    for index in 0..3 {
        let pointer = chain(sketch, part, whole, index, None);
        sketch.store_param(part, pointer, None);
    }
    whole
}

fn load_part(sketch: &mut Sketch, ty: Type, whole: Value, index: i64) -> Value {
    let part = part_type(sketch, ty);
    let pointer = chain(sketch, part, whole, index, None);
    sketch.load(part, pointer, None)
}

fn through_chains(sketch: &mut Sketch, ty: Type) -> Value {
    let whole = with_parts_stored(sketch, ty);
    load_part(sketch, ty, whole, 1)
}

fn through_longer_chains(sketch: &mut Sketch, ty: Type) -> Value {
    let (whole, leaf) = (filled(sketch, ty), part_type(sketch, part_type(sketch, ty)));
    let index = sketch.zero_or_one(Type::I32);
    let pointer = chain(sketch, leaf, whole, 2, Some(index));
    sketch.store_param(leaf, pointer, None);
    sketch.load(ty, whole, None)
}

fn loaded_whole(sketch: &mut Sketch, ty: Type) -> Value {
    let whole = with_parts_stored(sketch, ty);
    sketch.load(ty, whole, None)
}

fn stored_whole(sketch: &mut Sketch, ty: Type) -> Value {
    let whole = filled(sketch, ty);
    load_part(sketch, ty, whole, 2)
}

fn copied(sketch: &mut Sketch, ty: Type) -> Value {
    let target = variable(sketch, ty, None);
    let source = filled(sketch, ty);
    let value = sketch.load(ty, source, None);
    sketch.store(target, value, None);
    sketch.load(ty, target, None)
}

fn partly_extracted(sketch: &mut Sketch, ty: Type) -> Value {
    let whole = filled(sketch, ty);
    let value = sketch.load(ty, whole, None);
    sketch.extract(value, 1)
}

fn initialized(sketch: &mut Sketch, ty: Type, constant: fn(&mut Sketch, Type) -> Value) -> Value {
    let init = constant(sketch, ty);
    let whole = variable(sketch, ty, Some(init));
    sketch.load(ty, whole, None)
}

fn replicated(sketch: &mut Sketch, ty: Type) -> Value {
    let part = sketch.pattern(part_type(sketch, ty), &mut 0);
    sketch.module.consts.intern(ty, ConstKind::Splat { specialised: false }, &[part]).into()
}

/// A constant whose scalars can all be specialised.
fn specialised(sketch: &mut Sketch, ty: Type) -> Value {
    let Some(count) = sketch.module.types.part_count(ty) else {
        let module = &mut *sketch.module;
        let constant = module.consts.distinct(ty, ConstKind::Specialised(0), &[]);
        module.consts[constant].notes =
            module.notes.decorated(Default::default(), None, Decoration::SpecId, &[constant.as_u32()]);
        return constant.into();
    };
    let parts: Vec<Value> = (0..count).map(|_| specialised(sketch, part_type(sketch, ty))).collect();
    sketch.module.consts.intern(ty, ConstKind::Aggregate { specialised: true }, &parts).into()
}

fn computed(sketch: &mut Sketch, ty: Type) -> Value {
    let operands = [sketch.pattern(ty, &mut 0), specialised(sketch, part_type(sketch, ty)), Value::Literal(1)];
    let insert = ConstKind::Expr { op: Op::Insert, flags: Flags::empty(), element: Type::VOID };
    sketch.module.consts.intern(ty, insert, &operands).into()
}
