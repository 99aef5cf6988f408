//! Gives globals and allocas types without vectors, or without empty arrays, and keeps every access on its data.
//!
//! An object gets its *natural* type where it can: the same parts, with an array for each vector or a pointer for each
//! empty array. That can move bytes, since `<3 x float>` is padded and `[3 x float]` is not, and then every use of the
//! object's address is traced and adjusted. If one cannot be, because the address escapes or is used for arithmetic on
//! bytes, the object gets its *padded* type, in which nothing moves and so no use can tell.

mod contract;
mod expressions;
mod initializers;
mod rewrite;
mod shapes;
mod spot;
mod trace;
mod values;

use passproof_ir::{
    Align, CastOp, ConstKind, Dialect, Editor, EntityRef, Flags, Func, Global, Inst, Module, Op, SecondaryMap, Symbol,
    Type, Value,
};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

pub use self::contract::{Rules, check_absent, check_accesses};
use self::expressions::Expansion;
pub use self::rewrite::{part_of, resized, retype_alloca};
use self::shapes::Shapes;
pub use self::shapes::{Unwanted, memory_lane};
use self::spot::Spot;
use self::trace::{Object, Planned, Tracer};
use crate::support::{bodies, derives_pointer, global_place, inst_place};
use crate::{Outcome, Skipped};

const SUFFIX: &str = ".scalarized";
const NO_TYPE: &str = "its bytes must stay in place, and the data layout has no type small enough to spell them out";
const NO_INITIALIZER: &str = "its initializer has a constant expression where the lanes of a vector are needed";

/// A global or alloca that holds something unwanted.
#[derive(Clone, Copy)]
struct Candidate<T> {
    handle: T,
    /// Present if the natural type moves its bytes.
    object: Option<Object>,
}

/// The instructions of a function that the rewrite is about.
struct Survey {
    func: Func,
    allocas: SmallVec<[Candidate<Inst>; 8]>,
    geps: SmallVec<[Inst; 16]>,
    /// The users of constant addresses that were expanded for the time being.
    expanded: SmallVec<[Inst; 4]>,
}

struct Retyping<'a> {
    shapes: Shapes,
    tracer: Tracer,
    retypes_values: bool,
    outcome: &'a mut Outcome,
}

pub fn retype(module: &mut Module, unwanted: Unwanted, outcome: &mut Outcome) {
    let retypes_values =
        unwanted == Unwanted::EmptyArrays && module.types.iter().any(|ty| values::is_mixed(module, ty));
    let mut retyping = Retyping { shapes: Shapes::new(unwanted), tracer: Tracer::default(), retypes_values, outcome };
    let globals = retyping.survey_globals(module);
    let funcs: SmallVec<[Func; 8]> = bodies(module).collect();
    let surveys: Vec<Survey> = funcs.into_iter().map(|func| retyping.survey(module, func)).collect();
    retyping.retype_globals(module, &globals);

    let plan = std::mem::take(&mut retyping.tracer.plan);
    let mut plans = plan.chunk_by(|a, b| a.func == b.func).peekable();
    for survey in &surveys {
        retyping.rewrite(module, survey, plans.next_if(|plan| plan[0].func == survey.func).unwrap_or_default());
    }
    module.declared.retain(|&declared| !matches!(declared, Value::Type(ty) if retyping.shapes.replaced(ty)));
}

impl Retyping<'_> {
    fn survey_globals(&mut self, module: &mut Module) -> SmallVec<[Candidate<Global>; 8]> {
        let holding = module.globals().filter(|&global| self.shapes.unwanted.is_in(&module.types, module[global].ty));
        let mut candidates: SmallVec<[Candidate<Global>; 8]> =
            holding.map(|handle| Candidate { handle, object: None }).collect();
        for candidate in &mut candidates {
            let global = module[candidate.handle];
            if let Some((object, start)) = self.add_object(module, global.ty, false, global.align) {
                self.tracer.add_global(candidate.handle, object, start);
                self.tracer.pinned[object as usize] = has_vector_expression(module, candidate.handle);
                candidate.object = Some(object);
            }
        }
        self.tracer.trace_outside_bodies(module);
        candidates
    }

    /// Registers an object for tracing, unless its natural type moves nothing.
    fn add_object(
        &mut self,
        module: &mut Module,
        ty: Type,
        many: bool,
        align: Option<Align>,
    ) -> Option<(Object, Spot)> {
        self.shapes.natural(module, ty);
        let types = &module.types;
        let is_unmoved = if many { self.shapes.repeats(types, ty) } else { self.shapes.keeps_bytes(types, ty) };
        if is_unmoved {
            return None;
        }
        let align = self.natural_align(module, ty, align).unwrap_or(types.preferred_align(ty));
        Some((self.tracer.add_object(), Spot::start(types, ty, many, align)))
    }

    /// The alignment that an object states once it has its natural type.
    fn natural_align(&self, module: &Module, ty: Type, stated: Option<Align>) -> Option<Align> {
        let natural = self.shapes.known(&module.types, ty);
        let align = kept_align(module, ty, natural.ty, stated);
        align.map(|align| if natural.widens { align.max(module.types.align(natural.ty)) } else { align })
    }

    fn survey(&mut self, module: &mut Module, func: Func) -> Survey {
        let unwanted = self.shapes.unwanted;
        let mut survey = Survey { func, allocas: SmallVec::new(), geps: SmallVec::new(), expanded: SmallVec::new() };
        let function = &module[func];
        let first_new = function.inst_bound();
        let mut holding: SmallVec<[Inst; 32]> = SmallVec::new();
        for inst in function.all_insts() {
            let data = &function[inst];
            if matches!(data.op, Op::Alloca | Op::Gep) && unwanted.is_in(&module.types, data.element) {
                holding.push(inst);
            }
            let takes_address = matches!(data.op, Op::Load | Op::Store | Op::Atomic(_) | Op::CompareExchange);
            if (takes_address || derives_pointer(module, data)) && function.operands(inst)[0].constant().is_some() {
                survey.expanded.push(inst);
            }
        }
        let mut editor = module.edit(func);
        survey.expanded.retain(|&mut user| {
            let expansion = expressions::expand(&mut editor, user, unwanted);
            if expansion == Some(Expansion::Lasting) {
                self.outcome.fired("constant GEP");
            }
            expansion == Some(Expansion::Temporary)
        });
        drop(editor);
        let added = (first_new..module[func].inst_bound()).map(Inst::new);
        holding.extend(added.filter(|&inst| unwanted.is_in(&module.types, module[func][inst].element)));

        let mut moving: SmallVec<[(Inst, Object, Spot); 8]> = SmallVec::new();
        for inst in holding {
            let data = module[func][inst];
            if data.op == Op::Gep {
                self.shapes.natural(module, data.element);
                survey.geps.push(inst);
                continue;
            }
            let many = module[func].operands(inst).first().is_some_and(|&count| module.bits_of(count) != Some(1));
            let traced = self.add_object(module, data.element, many, data.align);
            moving.extend(traced.map(|(object, start)| (inst, object, start)));
            survey.allocas.push(Candidate { handle: inst, object: traced.map(|(object, _)| object) });
        }
        self.tracer.trace(&self.shapes, module, func, &moving);
        survey
    }

    fn is_pinned(&self, object: Option<Object>) -> bool {
        object.is_some_and(|object| self.tracer.pinned[object as usize])
    }

    fn retype_globals(&mut self, module: &mut Module, candidates: &[Candidate<Global>]) {
        let renames = self.shapes.unwanted == Unwanted::Vectors && !candidates.is_empty();
        let names = || module.globals().map(|g| module[g].name).chain(module.funcs().map(|func| module[func].name));
        let is_suffixed = |name: &Symbol| module.symbols[*name].ends_with(SUFFIX);
        let taken: FxHashSet<Symbol> =
            if renames { names().filter(is_suffixed).collect() } else { FxHashSet::default() };

        let mut retyped: SmallVec<[(Global, Type); 8]> = SmallVec::new();
        for &Candidate { handle, object } in candidates {
            let old = module[handle];
            if let Err(reason) = self.retype_global(module, handle, self.is_pinned(object)) {
                self.outcome.skipped.push(Skipped { object: global_place(module, handle), reason });
                continue;
            }
            if renames && !old.name.is_none() {
                let name = module.symbols.suffixed(old.name, SUFFIX);
                module[handle].name = if taken.contains(&name) { old.name } else { name };
            }
            module[handle].pointer = module.pointer_to(module[handle].ty, old.space);
            retyped.push((handle, old.pointer));
        }
        if module.dialect == Dialect::Dxc && !retyped.is_empty() {
            cast_uses(module, &retyped);
        }
    }

    fn retype_global(&mut self, module: &mut Module, global: Global, pinned: bool) -> Result<(), &'static str> {
        let old = module[global];
        let (ty, init, align) = if pinned {
            let ty = self.shapes.padded(module, old.ty).ok_or(NO_TYPE)?;
            let init = old.init.map(|init| self.shapes.padded_constant(module, init).ok_or(NO_INITIALIZER));
            let (ty, init) = self.unpaired(module, old.ty, ty, init.transpose()?);
            (ty, init, kept_align(module, old.ty, ty, old.align))
        } else {
            let init = old.init.map(|init| self.shapes.natural_constant(module, init).ok_or(NO_INITIALIZER));
            let ty = self.shapes.known(&module.types, old.ty).ty;
            (ty, init.transpose()?, self.natural_align(module, old.ty, old.align))
        };
        let new = &mut module[global];
        (new.ty, new.init, new.align) = (ty, init, align);
        self.outcome.fired(if pinned { "padded global" } else { "global" });
        Ok(())
    }

    /// Two versions of a global are matched scalar by scalar if they have equally many, and otherwise by bytes. Where
    /// packed lanes and padding happen to leave the number as it was, one more unit at the end prevents a mismatch.
    fn unpaired(&self, module: &mut Module, old: Type, padded: Type, init: Option<Value>) -> (Type, Option<Value>) {
        let types = &module.types;
        let is_coincidence = self.shapes.unwanted == Unwanted::Vectors
            && types.leaf_count(old) == types.leaf_count(padded)
            && shapes::packs_lanes(types, old);
        let Some(unit) = shapes::smallest_unit(types).filter(|_| is_coincidence) else { return (padded, init) };
        let (ty, zero) = (module.types.structure(&[padded, unit], true), module.zero(unit));
        (ty, init.map(|init| module.aggregate(ty, &[init, zero])))
    }

    fn rewrite(&mut self, module: &mut Module, survey: &Survey, plan: &[Planned]) {
        let first_new = module[survey.func].inst_bound();
        let mut editor = module.edit(survey.func);
        for &alloca in &survey.allocas {
            self.rewrite_alloca(&mut editor, alloca);
        }
        for planned in plan.iter().filter(|planned| !self.tracer.pinned[planned.object as usize]) {
            if let Some(rewrite) = rewrite::apply(&self.shapes, &mut editor, planned.inst, planned.action) {
                self.outcome.fired(rewrite);
            }
        }
        for &gep in &survey.geps {
            let function = editor.function();
            if function.block_of(gep).is_some()
                && self.shapes.unwanted.is_in(&editor.module.types, function[gep].element)
                && let Some(rewrite) = rewrite::keep_offsets(&mut self.shapes, &mut editor, gep)
            {
                self.outcome.fired(rewrite);
            }
        }
        if self.retypes_values && values::retype(&mut self.shapes, &mut editor) {
            self.outcome.fired("struct value");
        }
        for &user in &survey.expanded {
            let address = editor.operand(user, 0);
            expressions::fold(&mut editor, address);
        }
        drop(editor);
        if module.dialect == Dialect::Dxc && module[survey.func].inst_bound() > first_new {
            rewrite::remove_unused_casts(&mut module.edit(survey.func), first_new);
        }
    }

    fn rewrite_alloca(&mut self, editor: &mut Editor, Candidate { handle, object }: Candidate<Inst>) {
        let (old, pinned) = (editor.function()[handle], self.is_pinned(object));
        let module = &mut *editor.module;
        let (element, align) = if !pinned {
            (self.shapes.known(&module.types, old.element).ty, self.natural_align(module, old.element, old.align))
        } else if let Some(padded) = self.shapes.padded(module, old.element) {
            (padded, kept_align(module, old.element, padded, old.align))
        } else {
            self.outcome.skipped.push(Skipped { object: inst_place(module, editor.func, handle), reason: NO_TYPE });
            return;
        };
        let renames = self.shapes.unwanted == Unwanted::Vectors && !old.name.is_none();
        let name = if renames { module.symbols.suffixed(old.name, SUFFIX) } else { old.name };
        retype_alloca(editor, handle, element, align, name);
        self.outcome.fired(if pinned { "padded alloca" } else { "alloca" });
    }
}

/// An object that states no alignment has that of its type, which its accesses may rely on.
fn kept_align(module: &Module, old: Type, new: Type, stated: Option<Align>) -> Option<Align> {
    let types = &module.types;
    let drops = types.align(new) < types.align(old) || types.preferred_align(new) < types.preferred_align(old);
    stated.or(drops.then(|| types.preferred_align(old)))
}

/// With typed pointers, the users of a retyped global get a cast to the type that they had.
fn cast_uses(module: &mut Module, retyped: &[(Global, Type)]) {
    let older_than = module.consts.iter().len();
    let mut casts = SecondaryMap::new();
    for &(global, pointer) in retyped {
        let kind = ConstKind::Expr { op: Op::Cast(CastOp::Bitcast), flags: Flags::empty(), element: Type::VOID };
        casts[global] = Some(module.consts.intern(pointer, kind, &[global.into()]).into());
    }
    expressions::substitute(module, &casts, older_than);
}

fn has_vector_expression(module: &Module, global: Global) -> bool {
    module[global].init.is_some_and(|init| initializers::has_vector_expression(module, init))
}
