//! Sizes and offsets, as LLVM's data layouts give them.

use std::sync::Arc;

use passproof_ir::{AddrSpace, Contents, DataLayout, Dialect, MatrixLayout, Module, Type, TypeKind, Types};

fn types(layout: &str) -> Types {
    Module::new(Dialect::Llvm, Arc::new(DataLayout::parse(layout).unwrap())).types
}

#[test]
fn members_are_placed_by_the_layout() {
    for (layout, packed, offsets, size) in [
        ("", false, [0, 4, 16], 24),
        ("i64:64-p3:32:32", false, [0, 8, 16], 24),
        ("p3:32:32", false, [0, 4, 12], 16),
        ("p3:16:16", true, [0, 1, 9], 11),
    ] {
        let mut types = types(layout);
        let pointer = types.pointer(AddrSpace(3));
        let ty = types.structure(&[Type::I8, Type::I64, pointer], packed);
        let placed: Vec<_> = types.members(ty).iter().map(|member| member.offset).collect();
        assert_eq!((&placed[..], types.size(ty)), (&offsets[..], size), "{layout}");
    }
}

#[test]
fn a_vector_is_padded_and_its_lanes_are_packed() {
    let mut types = types("");
    let (floats, flags) = (types.vector(Type::F32, 3), types.vector(Type::BOOL, 3));
    assert_eq!([floats, flags].map(|ty| (types.store_size(ty), types.size(ty))), [(12, 16), (1, 1)]);
    let (pair, mut offsets) = (types.array(flags, 2), Vec::new());
    types.for_each_leaf(pair, MatrixLayout::default(), &mut |leaf| offsets.push(leaf.bit_offset));
    assert_eq!(offsets, [0, 1, 2, 8, 9, 10]);
}

#[test]
fn sizes_saturate() {
    let mut types = types("");
    let huge = types.array(Type::I64, u64::MAX);
    assert_eq!(types.size(huge), u64::MAX);
}

#[test]
fn equal_types_share_a_handle_unless_they_are_distinct() {
    let mut types = types("");
    let plain = types.structure(&[Type::I32], false);
    assert_eq!(types.structure(&[Type::I32], false), plain);
    assert_ne!(types.distinct(TypeKind::Struct { packed: false }, &[Type::I32]), plain);
    assert_eq!(types.float(16), Type::F16);
    assert_ne!(types.bfloat(), Type::F16);
}

#[test]
fn contents_are_known_at_any_depth() {
    let mut types = types("");
    let lane = types.bfloat();
    let vector = types.vector(lane, 2);
    let empty = types.array(vector, 0);
    let ty = types.structure(&[empty], false);
    assert_eq!(types.contents(ty), Contents::FLOAT | Contents::BFLOAT | Contents::VECTOR | Contents::EMPTY_ARRAY);
}
