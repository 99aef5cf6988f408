//! DXC's `dx.hl` calls: what its front end writes, before its passes turn that into `dx.op` calls.

use passproof_ir::{Type, TypeKind};
use strum::FromRepr;

use super::buffer::Place;
use super::event::StageEvent;
use super::maths::Math;
use super::stage::Id;
use super::texture::{Address, TextureOp};
use super::{Action, Call, dxc};
use crate::image::Dim;
use crate::lower::Lowering;
use crate::program::{Obligation, Preset, Subject};

/// Those of DXC's `IntrinsicOp` that have a model.
#[derive(Clone, Copy, FromRepr)]
#[repr(u32)]
enum Intrinsic {
    AcceptHitAndEndSearch = 0,
    IgnoreHit = 26,
    AsFloat = 109,
    AsInt = 112,
    AsUint = 114,
    Select = 184,
    Load = 231,
    Load2 = 253,
    Load3,
    Load4,
    Store = 277,
    Store2,
    Store3,
    Store4,
    GetGroupWaveCount = 391,
    GetGroupWaveIndex,
}

/// Whether the call of `dx.hl.{name}` depends on no invocation but its own. Of the intrinsics, these are all but the barriers,
/// the operations of waves and quads, derivatives, sampling at an implicit level, and those of meshes, work graphs and matrices
/// that a wave shares.
pub(super) fn is_independent(name: &str, opcode: u32) -> bool {
    !name.starts_with("op")
        || matches!(
            opcode,
            0 | 1 | 4 | 6..=9 | 13..=22 | 25..=57 | 64..=67 | 69 | 97..=124 | 131..=150 | 152..=194 | 215..=227 | 230 | 231
                | 236..=283 | 286..=327 | 337 | 338 | 347..=358 | 363..=390 | 393..=400
        )
}

/// `name` is without `dx.hl.`.
pub(super) fn decode(call: Call, name: &str, opcode: u32) -> Option<Action> {
    let (types, ty) = (&call.lowering.module.types, call.operation.data.ty);
    match name.split('.').collect::<Vec<_>>()[..] {
        ["createhandle", ..] => dxc::by_global(call),
        ["annotatehandle", ..] => dxc::annotate(call),
        ["op", ..] => intrinsic(call, Intrinsic::from_repr(opcode)?),
        ["subscript", "cb", ..] => Some(Action::Constants {
            place: Place::in_rows(call.handle(0)?, call.int(1)?, 0),
            is_legacy: has_legacy_layout(call, types.pointee(ty)?),
        }),
        ["subscript", "[]", ..] => {
            let lane = types.scalar(types.pointee(ty)?);
            match call.address(1, 1) {
                Some(address) if call.is_scalar(lane) => Some(Action::TexelPointer(address, lane)),
                Some(_) => None,
                None => Some(Action::Pointer(Place::by_handle(call, call.int(1)?, None)?)),
            }
        }
        ["subscript", "colMajor[]" | "rowMajor[]" | "colMajor_m" | "rowMajor_m", ..] => {
            let (vector, indices) =
                (types.pointee(ty)?, call.leaves(1, call.operation.args.len().checked_sub(1)?, false)?);
            let matrix = call.scalar(0).filter(|matrix| matrix.object.is_some())?;
            let fits = call.is_scalar(types.scalar(vector)) && types.leaf_count(vector) == indices.len() as u64;
            (fits && indices.len() <= 16).then_some(Action::MatrixPointer(matrix, indices, types.scalar(vector)))
        }
        _ => None,
    }
}

fn intrinsic(call: Call, intrinsic: Intrinsic) -> Option<Action> {
    use Intrinsic::*;
    let (types, ty, count) = (&call.lowering.module.types, call.operation.data.ty, call.operation.args.len());
    // A matrix or a struct in a buffer has a layout of its own, and a `bool` takes a word.
    let is_plain = |ty: Type| call.is_scalar(types.scalar(ty)) && types.scalar(ty) != Type::BOOL;
    let place = || Place::by_handle(call, call.int(1)?, None);
    match intrinsic {
        AcceptHitAndEndSearch if ty == Type::VOID => StageEvent::AcceptHitAndEndSearch.action(call),
        IgnoreHit if ty == Type::VOID => StageEvent::IgnoreHit.action(call),
        AsFloat | AsInt | AsUint if is_plain(ty) && types.bits(ty) == types.bits(call.ty(0)?) => {
            Math::Same.action(call)
        }
        Select if count == 3 && types.scalar(call.ty(0)?) == Type::BOOL && call.is_scalar(types.scalar(ty)) => {
            let is_alike = |operand| call.ty(operand) == Some(ty);
            let lanes_fit = [1, types.leaf_count(ty)].contains(&types.leaf_count(call.ty(0)?));
            (is_alike(1) && is_alike(2) && lanes_fit).then_some(Action::Select)
        }
        Load if call.texture().is_some() && call.is_scalar(types.scalar(ty)) => load_texel(call),
        Load | Load2 | Load3 | Load4 if count == 2 && is_plain(ty) => call.load(place()?, u64::MAX, false),
        Store | Store2 | Store3 | Store4 if count == 3 && is_plain(call.ty(2)?) => call.store(place()?, 2..3, 1),
        GetGroupWaveCount if count == 0 => Some(Action::Id(Id::SubgroupCount)),
        GetGroupWaveIndex if count == 0 => Some(Action::Id(Id::Preset(Preset::SubgroupId))),
        _ => None,
    }
}

/// The level is the last coordinate, and a sample is an operand of its own. Offsets may follow.
fn load_texel(call: Call) -> Option<Action> {
    let (address, count) = (call.address(1, 1)?, call.operation.args.len());
    let ty = address.texture.image.ty;
    if ty.multisampled {
        return call.load_texel(address, 2, (3, count.checked_sub(3)?));
    }
    let has_level = !ty.is_storage && ty.dim != Dim::Buffer;
    let level = if has_level { Some(*call.leaves(1, 1, false)?.get(address.coordinates.len())?) } else { None };
    let offset = call.offset(address.texture, 2, count - 2)?;
    Some(Action::Texture(TextureOp::Load(Address { level, offset, ..address })))
}

/// Whether the members of a constant buffer lie where they will once it is cut into rows of 16 bytes.
fn has_legacy_layout(call: Call, contents: Type) -> bool {
    let (types, mut end) = (&call.lowering.module.types, 0u64);
    matches!(types.kind(contents), TypeKind::Struct { .. })
        && types.members(contents).iter().all(|member| {
            let size = 4 * types.leaf_count(member.ty);
            let start = if end % 16 + size > 16 { end.next_multiple_of(16) } else { end };
            end = start + size;
            [Type::I32, Type::F32].contains(&types.scalar(member.ty)) && member.offset == start
        })
}

impl Lowering<'_> {
    /// The program has a high-level operation that is not known to mean what it is lowered to.
    pub(super) fn claim_high_level(&mut self) {
        if !std::mem::replace(&mut self.tables.dxil.is_high_level, true) {
            self.claim(Obligation::Same, Subject::Entry, crate::link::HIGH_LEVEL);
        }
    }
}
