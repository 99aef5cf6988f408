//! Builds the small modules that show a pass's rewrites.

use std::sync::Arc;

use passproof_ir::{
    AddrSpace, Align, Block, CastOp, DataLayout, Dialect, Editor, Flags, Func, InstData, IntOp, Linkage, Module, Op,
    Param, Type, Value,
};

use crate::Template;

/// A scalar type, and its name.
pub type Scalar = (Type, &'static str);

pub const INTEGERS: [Scalar; 5] =
    [(Type::BOOL, "i1"), (Type::I8, "i8"), (Type::I16, "i16"), (Type::I32, "i32"), (Type::I64, "i64")];
pub const FLOATS: [Scalar; 3] = [(Type::F16, "half"), (Type::F32, "float"), (Type::F64, "double")];

pub fn scalars() -> impl Iterator<Item = Scalar> {
    INTEGERS.into_iter().chain(FLOATS)
}

/// A layout, and the words for it in an instance's name.
pub type Layout = (Arc<DataLayout>, &'static str);

pub fn default_layout() -> Layout {
    (Arc::default(), "")
}

/// LLVM's default layout, which pads vectors, and DXIL's, in which they are aligned like their lanes.
pub fn layouts() -> impl Iterator<Item = Layout> {
    let dxil = DataLayout::parse("e-m:e-ve-p:32:32-i1:32-i8:8-i16:16-i32:32-i64:64-f16:16-f32:32-f64:64-n8:16:32:64");
    std::iter::once(default_layout()).chain(dxil.map(|layout| (Arc::new(layout), ", DXIL's layout")))
}

/// A template whose one visible function is written by `body`, which gives the value to return.
pub fn template(
    rewrite: &'static str,
    instance: String,
    (layout, layout_name): &Layout,
    body: impl FnOnce(&mut Sketch) -> Value,
) -> Template {
    let mut module = Module::new(Dialect::Llvm, Arc::clone(layout));
    define(&mut module, "f", Linkage::External, body);
    Template { rewrite, instance: instance + layout_name, module }
}

/// Adds a function. Its signature follows from the parameters that `body` asks for and the value that it gives.
pub fn define(module: &mut Module, name: &str, linkage: Linkage, body: impl FnOnce(&mut Sketch) -> Value) -> Func {
    let (name, provisional) = (module.symbols.intern(name), module.types.function(Type::VOID, &[], false));
    let func = module.add_func(name, provisional, linkage);
    let mut sketch = Sketch(module.edit(func));
    let entry = sketch.block();
    let result = body(sketch.enter(entry));
    sketch.emit(Op::Return, Type::VOID, &[result]);
    let result = sketch.type_of(result);
    drop(sketch);
    let params: Vec<Type> = module[func].params.iter().map(|param| param.ty).collect();
    (module[func].ty, module[func].result) = (module.types.function(result, &params, false), result);
    func
}

pub struct Sketch<'m>(Editor<'m>);

impl<'m> std::ops::Deref for Sketch<'m> {
    type Target = Editor<'m>;

    fn deref(&self) -> &Editor<'m> {
        &self.0
    }
}

impl std::ops::DerefMut for Sketch<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

impl Sketch<'_> {
    pub fn param(&mut self, ty: Type) -> Value {
        let params = &mut self.function_mut().params;
        params.push(Param { ty, name: Default::default(), notes: Default::default() });
        Value::Param(params.len() as u32 - 1)
    }

    pub fn block(&mut self) -> Block {
        self.function_mut().append_block()
    }

    pub fn enter(&mut self, block: Block) -> &mut Self {
        self.at_end(block);
        self
    }

    /// Runs `then` only if `condition` holds. Gives the block that branches and the one that `then` wrote.
    pub fn when(&mut self, condition: Value, then: impl FnOnce(&mut Self)) -> [Value; 2] {
        let from = self.function().order.last().copied();
        let (taken, join) = (self.block(), self.block());
        self.emit(Op::Branch, Type::VOID, &[condition, taken.into(), join.into()]);
        then(self.enter(taken));
        self.emit(Op::Jump, Type::VOID, &[join.into()]);
        self.enter(join);
        [from.unwrap_or(taken).into(), taken.into()]
    }

    pub fn number(&mut self, number: i64) -> Value {
        self.module.int(Type::I32, number)
    }

    /// A constant whose scalars differ from their neighbours.
    pub fn pattern(&mut self, ty: Type, next: &mut i64) -> Value {
        let Some(count) = self.module.types.part_count(ty) else {
            *next += 1;
            return match self.module.types.float_bits(ty) {
                Some(_) => self.module.float(ty, *next as f64),
                None => self.module.int(ty, *next),
            };
        };
        let part_types: Vec<Type> = (0..count).filter_map(|index| self.module.types.part(ty, index)).collect();
        let parts: Vec<Value> = part_types.into_iter().map(|part| self.pattern(part, next)).collect();
        if parts.is_empty() { self.module.zero(ty) } else { self.module.aggregate(ty, &parts) }
    }

    /// The address of an internal global or an alloca that holds a [`Sketch::pattern`].
    pub fn object(&mut self, ty: Type, is_global: bool) -> Value {
        let (init, align) = (self.pattern(ty, &mut 0), self.module.types.preferred_align(ty));
        if !is_global {
            let alloca = self.alloca(ty, AddrSpace(0), align);
            self.store(alloca, init, None);
            return alloca;
        }
        let name = format!("g{}", self.module.global_bound());
        let name = self.module.symbols.intern(&name);
        let global = self.module.add_global(name, ty, AddrSpace(0));
        (self.module[global].init, self.module[global].align) = (Some(init), Some(align));
        global.into()
    }

    /// A new parameter of type `ty`, made into a GEP index that is 0 or 1.
    pub fn zero_or_one(&mut self, ty: Type) -> Value {
        let (param, one) = (self.param(ty), self.module.int(ty, 1));
        if ty == Type::BOOL { self.cast(CastOp::ZExt, param, Type::I32) } else { self.int(IntOp::And, param, one) }
    }

    /// The address of a part of the `ty` at `pointer`.
    pub fn part_address(&mut self, ty: Type, pointer: Value, path: &[Value]) -> Value {
        let indices: Vec<Value> = std::iter::once(self.number(0)).chain(path.iter().copied()).collect();
        self.gep(Flags::INBOUNDS, ty, pointer, &indices)
    }

    /// Stores a new parameter of type `ty`.
    pub fn store_param(&mut self, ty: Type, pointer: Value, align: Option<Align>) {
        let value = self.param(ty);
        self.store(pointer, value, align);
    }

    /// An instruction with flags.
    pub fn flagged(&mut self, op: Op, flags: Flags, ty: Type, operands: &[Value]) -> Value {
        self.insert(InstData { flags, ..InstData::new(op, ty) }, operands).into()
    }
}
