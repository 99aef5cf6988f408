//! Attributes and metadata that make poison or undefined behaviour.

use passproof_ir::{Align, Attribute, List, Note, Place, Value};

use super::{Lowering, Result};
use crate::primitive::{Binary, Test};
use crate::program::{Damage, Scalar, Span, Step, Ub};

/// Makes an attribute of the number in a metadata node.
type FromNumber = fn(u64) -> Option<Attribute>;

impl Lowering<'_> {
    /// `value` under the attributes that `notes` give `place`.
    pub(super) fn with_attributes(&mut self, notes: List<Note>, place: Place, value: Span) -> Span {
        self.with_some_attributes(notes, place, value, |_| true)
    }

    /// The same for an operand of a memory intrinsic. Its `align` describes the accesses, and there may be none.
    pub(super) fn with_access_attributes(&mut self, notes: List<Note>, place: Place, value: Span) -> Span {
        self.with_some_attributes(notes, place, value, |attribute| !matches!(attribute, Attribute::Align(_)))
    }

    fn with_some_attributes(
        &mut self,
        notes: List<Note>,
        place: Place,
        value: Span,
        counts: fn(Attribute) -> bool,
    ) -> Span {
        if notes.is_empty() || value.is_empty() {
            return value;
        }
        let attributes: smallvec::SmallVec<[_; 6]> =
            self.module.notes.attributes(notes, place).filter(|&(it, _)| counts(it)).collect();
        let value =
            attributes.iter().fold(value, |value, &(attribute, operands)| self.constrain(attribute, operands, value));
        // Poison that one attribute makes counts against another, whatever their order.
        attributes.iter().for_each(|&(attribute, _)| self.demand(attribute, value));
        value
    }

    /// The result of a load or call under the metadata in `notes`.
    pub(super) fn with_metadata(&mut self, notes: List<Note>, mut value: Span) -> Result<Span> {
        let module = self.module;
        let kinds: [(&str, FromNumber); 7] = [
            ("range", |_| Some(Attribute::Range)),
            ("nonnull", |_| Some(Attribute::NonNull)),
            ("align", |bytes| Align::new(bytes).map(Attribute::Align)),
            ("nofpclass", |mask| Some(Attribute::NoFpClass(mask as u16))),
            ("noundef", |_| Some(Attribute::NoUndef)),
            ("dereferenceable", |bytes| Some(Attribute::Dereferenceable(bytes))),
            ("dereferenceable_or_null", |bytes| Some(Attribute::DereferenceableOrNull(bytes))),
        ];
        for (name, attribute) in kinds.into_iter().filter(|_| !notes.is_empty()) {
            let Some(operands) = module.attachment(notes, name) else { continue };
            let number = operands.first().and_then(|&number| module.bits_of(number)).unwrap_or(0);
            if let Some(attribute) = attribute(number as u64) {
                value = self.constrain(attribute, operands, value);
                self.demand(attribute, value);
            }
        }
        Ok(value)
    }

    /// Makes it undefined behaviour for `value` to break the attribute in any way.
    pub(super) fn assume_attribute(&mut self, attribute: Attribute, value: Span) {
        let value = self.constrain(attribute, &[], value);
        self.demand(Attribute::NoUndef, value);
        self.demand(attribute, value);
    }

    /// Makes `value` poison where it breaks the attribute.
    fn constrain(&mut self, attribute: Attribute, operands: &[Value], value: Span) -> Span {
        if !matches!(attribute, Attribute::NonNull | Attribute::Align(_) | Attribute::NoFpClass(_) | Attribute::Range) {
            return value;
        }
        let module = self.module;
        if matches!(attribute, Attribute::Align(_)) && !self.rules.aligned_objects
            || matches!(attribute, Attribute::NoFpClass(_)) && self.runs_as_device()
        {
            return value;
        }
        // BEFORE's promise only leaves out inputs, but AFTER's may be broken by an object at address 0.
        if attribute == Attribute::NonNull
            && self.role != super::Role::Before
            && (0..value.len()).any(|leaf| self.may_lie_at_null(self.code.scalar(value, leaf)))
        {
            self.gap(crate::program::Gap::ValidNull);
        }
        self.code.build(value.len(), |code, leaf| {
            code.begin_instruction();
            let scalar = code.scalar(value, leaf);
            let broken = match attribute {
                Attribute::NonNull => code.is_null(scalar),
                Attribute::Align(align) => {
                    let address = code.address(scalar);
                    code.compare_with(Test::Overlap, address, (align.bytes() - 1).into())
                }
                Attribute::NoFpClass(classes) => code.compare_with(Test::Class, scalar.bits, classes.into()),
                _ => operands.chunks_exact(2).fold(code.constant(1, 1), |outside, bounds| {
                    let [low, high] = [0, 1].map(|index| module.bits_of(bounds[index]).unwrap_or(0));
                    let (distance, len) = (
                        code.binary_with(Binary::Sub, scalar.bits, low),
                        code.like(scalar.bits, high.wrapping_sub(low)),
                    );
                    let outside_this = code.compare(Test::Ule, len, distance);
                    code.binary(Binary::And, outside, outside_this)
                }),
            };
            let bits = code.damage_where(Damage::Poison, scalar.bits, broken);
            if code.is_inside(scalar.bits) {
                code.set_inside(bits);
            }
            Scalar { bits, ..scalar }
        })
    }

    /// Makes it undefined behaviour for `value` to break the attribute.
    fn demand(&mut self, attribute: Attribute, value: Span) {
        let (bytes, or_null) = match attribute {
            Attribute::NoUndef => (0, false),
            Attribute::Dereferenceable(bytes) => (bytes, false),
            Attribute::DereferenceableOrNull(bytes) => (bytes, true),
            _ => return,
        };
        for leaf in 0..value.len() {
            let scalar = self.code.scalar(value, leaf);
            if self.code.known(scalar.bits).is_none() {
                self.code.emit(Step::RequireDefined { a: scalar.bits });
            }
            if bytes > 0 {
                let size = self.object_size(scalar);
                let code = &mut self.code;
                let (left, needed) = (code.binary(Binary::Sub, size, scalar.bits), code.like(size, bytes.into()));
                let (starts_inside, ends_inside) =
                    (code.compare(Test::Ule, scalar.bits, size), code.compare(Test::Ule, needed, left));
                let mut fine = code.binary(Binary::And, starts_inside, ends_inside);
                if or_null {
                    let null = code.is_null(scalar);
                    fine = code.binary(Binary::Or, fine, null);
                }
                code.require(Ub::NotDereferenceable, fine);
            }
        }
    }

    pub(super) fn has_attribute(&self, notes: List<Note>, place: Place, wanted: Attribute) -> bool {
        self.module.notes.attributes(notes, place).any(|(attribute, _)| attribute == wanted)
    }

    /// The alignment that a call or function states for a pointer parameter.
    pub(super) fn stated_align(&self, notes: List<Note>, index: u32) -> Align {
        let stated = |(attribute, _)| if let Attribute::Align(align) = attribute { Some(align) } else { None };
        self.module.notes.attributes(notes, Place::Param(index)).find_map(stated).unwrap_or(Align::ONE)
    }
}
