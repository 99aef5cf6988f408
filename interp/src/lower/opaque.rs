//! What we cannot look into: external functions, volatile accesses and operations with no model.

use passproof_ir::{Access, Attribute, Func, Intrinsic, MatrixLayout, MemoryEffects, Place, Type};
use smallvec::SmallVec;

use super::attribute::both;
use super::constant::for_each_leaf;
use super::instruction::Operation;
use super::{Lowering, Result, unsupported};
use crate::interface::{Class, Leaf};
use crate::primitive::Binary;
use crate::program::{Event, Exit, Opaque, Operand, Preset, Scalar, Span, Step};

/// Everything about an operation with no model but its name and operands.
#[derive(Clone, Copy, Debug)]
pub(super) struct Nature {
    pub event: Option<Event>,
    pub reach: Access,
    pub convergent: bool,
    pub made_up: bool,
}

impl Nature {
    /// An unknown function of its operands alone.
    pub const PURE: Nature = Nature { event: None, reach: Access::empty(), convergent: false, made_up: true };

    const fn seen(event: Event) -> Nature {
        Nature { event: Some(event), made_up: false, ..Nature::PURE }
    }
}

/// Intrinsics that do nothing when they run.
const IDLE: &[&str] = &[
    "dbg.",
    "donothing",
    "sideeffect",
    "pseudoprobe",
    "experimental.noalias.scope.decl",
    "experimental.convergence.",
    "fake.use",
];

/// C functions that LLVM folds or rewrites by their meaning, without the suffix that names a float type.
const C_LIBRARY: &str = "abs labs llabs ffs ffsl ffsll isdigit isascii toascii atoi atol atoll bcmp bcopy bzero \
    malloc calloc realloc free aligned_alloc printf fprintf sprintf snprintf puts putchar fputs fputc fwrite exit \
    acos acosh asin asinh atan atan2 atanh cabs cbrt ceil copysign cos cosh erf exp exp10 exp2 expm1 fabs fdim floor \
    fma fmax fmin fmod frexp hypot ilogb ldexp log log10 log1p log2 logb modf nan nearbyint pow remainder remquo rint \
    round roundeven scalbn sin sincos sinh sqrt tan tanh tgamma trunc";

/// Whether compilers know what the function of this name does.
fn has_known_meaning(name: &str) -> bool {
    let stem = name.strip_suffix(['f', 'l']).unwrap_or(name);
    ["llvm.", "dx.", "__", "_Zn", "_Zd", "mem", "str", "stp", "wcs"].iter().any(|prefix| name.starts_with(prefix))
        || C_LIBRARY.split(' ').any(|known| known == name || known == stem)
}

impl Lowering<'_> {
    /// An operation with no model on all the operands of `operation`. `pointee` says what it may do through each.
    pub(super) fn uninterpreted(
        &mut self,
        name: &str,
        mut nature: Nature,
        operation: Operation,
        pointee: impl Fn(&Self, usize) -> Access,
    ) -> Result<Span> {
        let mut operands = SmallVec::<[Operand; 8]>::new();
        for (index, (&operand, &arg)) in operation.operands.iter().zip(operation.args).enumerate() {
            operands.extend(self.operands(self.type_of(operand), arg, pointee(self, index)));
        }
        // A handle that such an operation gives is a made-up number, and points to nothing.
        let result =
            self.filled(
                operation.data.ty,
                |this, bits, is_object| {
                    if is_object { this.code.constant(bits, 0) } else { this.code.slot(bits) }
                },
            )?;
        if self.options.observe_markers {
            nature.event = None;
        }
        let results = self.operands(operation.data.ty, result, Access::empty());
        self.emit_opaque(name, nature, &operands, &results);
        Ok(result)
    }

    fn operands(&self, ty: Type, value: Span, pointee: Access) -> SmallVec<[Operand; 8]> {
        let mut operands = SmallVec::new();
        for_each_leaf(self.module, if value.is_empty() { Type::VOID } else { ty }, MatrixLayout::default(), |leaf| {
            let pointee = if matches!(leaf.class, Class::Pointer(_)) { pointee } else { Access::empty() };
            operands.push(Operand { value: self.code.scalar(value, operands.len()), class: leaf.class, pointee });
        });
        operands
    }

    fn emit_opaque(&mut self, name: &str, nature: Nature, operands: &[Operand], results: &[Operand]) {
        let names = &mut self.interface.operations;
        let operation = self.operations.get(name).copied().unwrap_or_else(|| {
            names.push(name.to_owned());
            *self.operations.entry(name.into()).or_insert(names.len() as u32 - 1)
        });
        let program = &mut *self.code.program;
        let [operands, results] = [operands, results].map(|items| {
            program.operands.extend_from_slice(items);
            Span::since(program.operands.len() - items.len(), &program.operands)
        });
        let Nature { event, reach, convergent, made_up } = nature;
        program.opaques.push(Opaque { operation, operands, results, event, reach, convergent, made_up });
        program.steps.push(Step::Opaque(program.opaques.len() as u32 - 1));
    }

    pub(super) fn call_external(&mut self, callee: Func, call: Operation) -> Result<Span> {
        let (module, function) = (self.module, &self.module[callee]);
        let name = &module.symbols[function.name];
        if name.strip_prefix("llvm.").is_some_and(|name| IDLE.iter().any(|idle| name.starts_with(idle))) {
            return self.uniform(call.data.ty, Preset::Bits(0));
        }
        if module.types.contents(call.data.ty).contains(passproof_ir::Contents::POINTER) && !name.starts_with("dx.") {
            return unsupported(format!("the pointer that @{name} returns"));
        }
        let mut args = super::call::Values::new();
        for (index, &arg) in call.args.iter().enumerate() {
            args.push(self.with_attributes(function.notes, Place::Param(index as u32), arg));
        }
        let has = |this: &Self, place, attribute| {
            [function.notes, call.data.notes].iter().any(|&notes| this.has_attribute(notes, place, attribute))
        };
        let allowed =
            |this: &Self, place| both(this.effects(function.notes, place), this.effects(call.data.notes, place));
        let MemoryEffects { arguments, inaccessible, other } = allowed(self, Place::Function);
        let never_returns = has(self, Place::Function, Attribute::NoReturn) || name == "llvm.trap";
        let made_up = has_known_meaning(name);
        let event = if (inaccessible | other).contains(Access::WRITE) && !made_up {
            Some(Event::Required)
        } else {
            ((arguments | inaccessible | other).contains(Access::WRITE) || never_returns).then_some(Event::Optional)
        };
        let nature =
            Nature { event, reach: other, convergent: has(self, Place::Function, Attribute::Convergent), made_up };
        let pointee = |this: &Self, index| {
            let place = Place::Param(index as u32);
            let copied = [function.notes, call.data.notes]
                .into_iter()
                .flat_map(|notes| module.notes.attributes(notes, place))
                .any(|(attribute, _)| matches!(attribute, Attribute::ByVal(_)));
            let mut access = if copied { Access::READ } else { arguments & allowed(this, place).arguments };
            // Some bytes are written before they are read, and an event sees all or none.
            if [function.notes, call.data.notes]
                .iter()
                .any(|&notes| module.has_named_attribute(notes, place, "initializes"))
            {
                access -= Access::READ;
            }
            access
        };
        let mut result = self.uninterpreted(&format!("@{name}"), nature, Operation { args: &args, ..call }, pointee)?;
        if let Some(index) = (0..args.len()).find(|&index| has(self, Place::Param(index as u32), Attribute::Returned)) {
            result = args[index];
        }
        if never_returns {
            self.discard()?;
            self.close_block(Exit::Halt);
        }
        Ok(self.with_attributes(function.notes, Place::Return, result))
    }

    /// A call that marks its argument as `precise`.
    pub(super) fn marker(&mut self, call: Operation) -> Result<Span> {
        if let (true, Some(&operand)) = (self.options.observe_markers, call.operands.first()) {
            let operands = self.operands(self.type_of(operand), call.args[0], Access::READ);
            self.emit_opaque("the precise marker", Nature::seen(Event::Required), &operands, &[]);
        }
        self.uniform(call.data.ty, Preset::Undef)
    }

    /// The events of a volatile load or store: one for each scalar, since splitting an access keeps its meaning.
    pub(super) fn volatile(&mut self, ty: Type, pointer: Scalar, stored: Option<Span>, matrix: MatrixLayout) {
        let mut index = 0;
        for_each_leaf(self.module, ty, matrix, |Leaf { bit_offset, class, .. }| {
            let place =
                Scalar { bits: self.code.binary_with(Binary::Add, pointer.bits, (bit_offset / 8).into()), ..pointer };
            match stored.map(|stored| self.code.scalar(stored, index)) {
                Some(value) => self.volatile_event("a volatile store", place, &[(value, class)]),
                None => self.volatile_event("a volatile load", place, &[]),
            }
            index += 1;
        });
    }

    pub(super) fn volatile_bulk(&mut self, intrinsic: Intrinsic, target: Scalar, source: Scalar, len: Scalar) {
        for pointer in [target, source].into_iter().filter(|pointer| pointer.object.is_some()) {
            self.volatile_event(&format!("a volatile {}", intrinsic.name()), pointer, &[(len, Class::Int)]);
        }
    }

    fn volatile_event(&mut self, name: &str, pointer: Scalar, values: &[(Scalar, Class)]) {
        let place = (pointer, Class::Pointer(Default::default()));
        let operand = |&(value, class): &(Scalar, Class)| Operand { value, class, pointee: Access::empty() };
        let operands: SmallVec<[Operand; 2]> = [place].iter().chain(values).map(operand).collect();
        if !self.options.observe_markers {
            self.emit_opaque(name, Nature::seen(Event::Volatile), &operands, &[]);
        }
    }
}
