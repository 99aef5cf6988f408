//! The functions of subgroups and workgroups. Each is lowered as the SPIR-V instruction that it compiles to.

use passproof_ir::{InstData, Type, Value};
use smallvec::SmallVec;
use spirv::{GroupOperation, Op};

use super::mangling::Name;
use crate::lower::Lowering;
use crate::lower::call::Values;
use crate::lower::instruction::Operation;
use crate::lower::target::call::{Call, Decoded, Refusal, listed, require};
use crate::program::{Span, SyncScope};

/// The instruction that combines values as `word` says, and whether it takes them for truth values.
fn combining(word: &str, is_float: bool, signed: bool) -> Decoded<(Op, bool)> {
    use Op::*;
    let by_type = |[float, of_signed, of_unsigned]: [Op; 3]| {
        if is_float {
            float
        } else if signed {
            of_signed
        } else {
            of_unsigned
        }
    };
    let op = match word {
        "add" => by_type([GroupNonUniformFAdd, GroupNonUniformIAdd, GroupNonUniformIAdd]),
        "mul" => by_type([GroupNonUniformFMul, GroupNonUniformIMul, GroupNonUniformIMul]),
        "min" => by_type([GroupNonUniformFMin, GroupNonUniformSMin, GroupNonUniformUMin]),
        "max" => by_type([GroupNonUniformFMax, GroupNonUniformSMax, GroupNonUniformUMax]),
        "and" | "logical_and" => GroupNonUniformBitwiseAnd,
        "or" | "logical_or" => GroupNonUniformBitwiseOr,
        "xor" | "logical_xor" => GroupNonUniformBitwiseXor,
        _ => return Err(Refusal::NotListed),
    };
    Ok((op, word.starts_with("logical_")))
}

/// The same for any function, without its prefixes. Its extent comes between.
fn instruction(word: &str, is_float: bool, signed: bool) -> Decoded<(Op, Option<GroupOperation>, bool)> {
    use {GroupOperation::*, Op::*};
    let extents = [
        ("reduce_", Reduce),
        ("scan_inclusive_", InclusiveScan),
        ("scan_exclusive_", ExclusiveScan),
        ("clustered_reduce_", ClusteredReduce),
    ];
    if let Some((rest, extent)) =
        extents.into_iter().find_map(|(prefix, extent)| Some((word.strip_prefix(prefix)?, extent)))
    {
        return combining(rest, is_float, signed).map(|(op, is_logical)| (op, Some(extent), is_logical));
    }
    let op = match word {
        "ballot_bit_count" => return Ok((GroupNonUniformBallotBitCount, Some(Reduce), false)),
        "ballot_inclusive_scan" => return Ok((GroupNonUniformBallotBitCount, Some(InclusiveScan), false)),
        "ballot_exclusive_scan" => return Ok((GroupNonUniformBallotBitCount, Some(ExclusiveScan), false)),
        "elect" => GroupNonUniformElect,
        "all" => GroupNonUniformAll,
        "any" => GroupNonUniformAny,
        "all_equal" => GroupNonUniformAllEqual,
        "broadcast" => GroupBroadcast,
        "broadcast_first" => GroupNonUniformBroadcastFirst,
        "ballot" => GroupNonUniformBallot,
        "inverse_ballot" => GroupNonUniformInverseBallot,
        "ballot_bit_extract" => GroupNonUniformBallotBitExtract,
        "ballot_find_lsb" => GroupNonUniformBallotFindLSB,
        "ballot_find_msb" => GroupNonUniformBallotFindMSB,
        "shuffle" => GroupNonUniformShuffle,
        "shuffle_xor" => GroupNonUniformShuffleXor,
        "shuffle_up" => GroupNonUniformShuffleUp,
        "shuffle_down" => GroupNonUniformShuffleDown,
        "rotate" | "clustered_rotate" => GroupNonUniformRotateKHR,
        _ => return Err(Refusal::NotListed),
    };
    Ok((op, None, matches!(word, "all" | "any" | "ballot")))
}

impl Lowering<'_> {
    pub(super) fn opencl_group(&mut self, Name { word, signed }: Name, call: &Call) -> Decoded<Span> {
        let (scope, word) = listed(word.split_once("_group_"))?;
        let scope = if scope == "sub" { SyncScope::Subgroup } else { SyncScope::Workgroup };
        let (op, extent, is_logical) =
            instruction(word.trim_start_matches("non_uniform_"), call.floats::<1>().is_ok(), signed)?;
        let mut args = Values::from_slice(call.operation.args);
        if is_logical {
            let truth = self.code.is_nonzero(call.int(0)?);
            args[0] = self.code.value([truth]);
        }
        if op == Op::GroupBroadcast {
            require(args.len() > 1)?;
            args[1] = self.concatenate(&args[1..]);
            args.truncate(2);
        }
        // OpenCL C has integers for the truth values that SPIR-V gives.
        let gives_truth =
            is_logical && op != Op::GroupNonUniformBallot || matches!(word, "inverse_ballot" | "ballot_bit_extract");
        let ty = if gives_truth { Type::BOOL } else { call.result };
        let operands = extent
            .map(|extent| Value::Literal(extent as u32))
            .into_iter()
            .chain(call.operation.operands[..args.len()].iter().copied());
        let (operands, data): (SmallVec<[Value; 4]>, _) =
            (operands.collect(), &InstData { ty, ..*call.operation.data });
        args.insert_many(0, extent.map(|_| Span::default()));
        let result = listed(self.group_operation(op, scope, Operation { data, operands: &operands, args: &args })?)?;
        match self.code.slots(result)[..] {
            [truth] if self.code.width(truth) == 1 => self.int_result(call, truth),
            _ => Ok(result),
        }
    }
}
