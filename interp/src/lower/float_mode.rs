//! The latitude that each language gives a float instruction, and the modes that it must follow.

use passproof_ir::{Dialect, Flags, FloatOp, Function, InstData, Intrinsic, Module, Op, Place, Value};
use spirv::{Decoration, ExecutionMode, FPFastMathMode};

use super::conduct::spelling;
use super::{Floats, Lowering};
use crate::primitive::classes;
use crate::program::{Damage, Latitude};

const FLUSHES: Latitude = Latitude::FLUSH_OPERANDS.union(Latitude::FLUSH_RESULT);

/// How one float instruction may depart from IEEE 754.
#[derive(Clone, Copy, Debug)]
pub(super) struct FloatMode {
    pub latitude: Latitude,
    /// The classes of operand and result that damage the result, and how.
    pub forbidden: u16,
    pub damage: Damage,
}

impl FloatMode {
    pub fn with(self, latitude: Latitude) -> FloatMode {
        FloatMode { latitude: self.latitude | latitude, ..self }
    }

    pub fn without(self, latitude: Latitude) -> FloatMode {
        FloatMode { latitude: self.latitude - latitude, ..self }
    }
}

/// What the attributes of an LLVM function say of all its instructions.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct FunctionModes {
    pub null_is_valid: bool,
    flags: Flags,
    /// What becomes of denormal singles, and of other denormals.
    singles: DenormalMode,
    others: DenormalMode,
    /// Whether singles have a mode of their own.
    has_singles_mode: bool,
}

#[derive(Clone, Copy, Debug, Default)]
struct DenormalMode {
    arithmetic: Latitude,
    /// A comparison has no float result, and sees no difference between the zeros.
    comparison: Latitude,
}

/// LangRef lets a mode for results flush them, and makes a mode for operands do so.
fn denormal_mode(text: &str) -> DenormalMode {
    let (results, operands) = text.split_once([',', '|']).unwrap_or((text, text));
    let [of_results, of_operands] = [results, operands].map(|mode| match mode.trim() {
        "ieee" | "preserve" => Latitude::empty(),
        _ => Latitude::DENORMALS,
    });
    let (arithmetic, comparison) = match operands.trim() {
        "preserve-sign" | "preservesign" | "ftz" => (Latitude::FLUSH_OPERANDS, Latitude::FLUSH_OPERANDS),
        "positive-zero" | "positivezero" => (Latitude::empty(), Latitude::FLUSH_OPERANDS),
        _ => (Latitude::empty(), Latitude::empty()),
    };
    DenormalMode { arithmetic: arithmetic | of_results | of_operands, comparison: comparison | of_operands }
}

impl FunctionModes {
    /// The same, rounding in this direction.
    pub fn rounding(self, direction: Latitude) -> FunctionModes {
        let [singles, others] =
            [self.singles, self.others].map(|mode| DenormalMode { arithmetic: mode.arithmetic | direction, ..mode });
        FunctionModes { singles, others, ..self }
    }

    /// Whether the function itself lets the sign of a zero go.
    pub fn ignores_zero_sign(&self) -> bool {
        self.flags.contains(Flags::NSZ)
    }

    pub fn of(module: &Module, function: &Function) -> FunctionModes {
        let (mut modes, mut singles) = (FunctionModes::default(), None);
        for (attribute, _) in module.notes.attributes(function.notes, Place::Function) {
            match spelling(module, attribute) {
                ("null_pointer_is_valid", _) => modes.null_is_valid = true,
                ("denormal-fp-math", text) => modes.others = denormal_mode(text),
                ("denormal-fp-math-f32" | "fp32-denorm-mode", text) => singles = Some(denormal_mode(text)),
                ("denormal_fpenv", text) => {
                    let (general, own) =
                        text.split_once("float:").map_or((text, None), |(first, second)| (first, Some(second)));
                    let general = Some(general.trim_end_matches([',', ' '])).filter(|text| !text.is_empty());
                    (modes.others, singles) = (general.map(denormal_mode).unwrap_or_default(), own.map(denormal_mode));
                }
                ("unsafe-fp-math", "true") => modes.flags |= Flags::FAST - Flags::NNAN - Flags::NINF,
                ("approx-func-fp-math", "true") => modes.flags |= Flags::AFN,
                ("no-nans-fp-math", "true") => modes.flags |= Flags::NNAN,
                ("no-infs-fp-math", "true") => modes.flags |= Flags::NINF,
                ("no-signed-zeros-fp-math", "true") => modes.flags |= Flags::NSZ,
                _ => {}
            }
        }
        modes.has_singles_mode = singles.is_some();
        // DXIL's default mode for singles is `any`.
        modes.singles =
            singles.unwrap_or(if module.dialect == Dialect::Dxc { denormal_mode("any") } else { modes.others });
        modes
    }
}

/// What a mask of `FPFastMathMode` allows.
fn fast_math_latitude(mask: u32) -> Latitude {
    use FPFastMathMode as Mode;
    let grants = [
        (Mode::NOT_NAN | Mode::NOT_INF | Mode::FAST, Latitude::SPECIALS),
        (Mode::NSZ | Mode::FAST, Latitude::ZERO_SIGN),
        (Mode::ALLOW_RECIP, Latitude::RECIPROCAL),
        (Mode::ALLOW_CONTRACT, Latitude::CONTRACT),
        (Mode::ALLOW_REASSOC | Mode::ALLOW_TRANSFORM | Mode::FAST, Latitude::REWRITES),
    ];
    grants.into_iter().filter(|(modes, _)| modes.bits() & mask != 0).map(|(_, latitude)| latitude).collect()
}

impl Lowering<'_> {
    /// The mode of an instruction that computes on floats of `bits` bits.
    pub(super) fn float_mode(&self, data: &InstData, bits: u8) -> FloatMode {
        let flags = data.flags | self.tables.body.modes.flags;
        let mut latitude =
            if self.is_llvm() { self.flag_latitude(data, flags, bits) } else { self.shader_latitude(data, bits) };
        if self.is_llvm() && self.options.is_translation && self.role == super::Role::Before {
            // A back end cannot make its target's arithmetic more exact than it is. Only OpenCL lets it rule out fusing.
            let of_target = self.shader_latitude(data, bits);
            latitude |= if self.has_vulkan_floats() { of_target } else { of_target - Latitude::CONTRACT };
        }
        if self.options.floats == Floats::Strict {
            latitude &= Latitude::MODES;
        }
        let mut forbidden = 0;
        for (flag, class, record) in
            [(Flags::NNAN, classes::NAN, Latitude::NO_NAN), (Flags::NINF, classes::INFINITE, Latitude::NO_INFINITY)]
        {
            if flags.contains(flag) && !self.runs_as_device() {
                (forbidden, latitude) = (forbidden | class, latitude | record);
            }
        }
        FloatMode {
            latitude,
            forbidden,
            damage: if self.rules.fast_math_poisons { Damage::Poison } else { Damage::Unspecified },
        }
    }

    /// Whether it is a Vulkan shader, or LLVM IR that is translated to one.
    pub(super) fn has_vulkan_floats(&self) -> bool {
        self.rules.relaxed_floats
            || self.options.is_translation
                && self.role == super::Role::Before
                && self.rules.environment == passproof_ir::Environment::Vulkan
    }

    fn flag_latitude(&self, data: &InstData, flags: Flags, bits: u8) -> Latitude {
        let modes = &self.tables.body.modes;
        let only_moves_bits =
            matches!(data.op, Op::FNeg | Op::Select | Op::Phi | Op::Intrinsic(Intrinsic::FAbs | Intrinsic::CopySign));
        let denormals = if bits == 32 { modes.singles } else { modes.others };
        let mut latitude = match data.op {
            _ if only_moves_bits && self.module.dialect == Dialect::Llvm => Latitude::empty(),
            // Direct3D's devices flush them unless they are asked not to.
            _ if bits == 32 && self.runs_as_device() && !modes.has_singles_mode && !only_moves_bits => FLUSHES,
            Op::FCmp(_) => denormals.comparison,
            _ => denormals.arithmetic,
        };
        latitude.set(Latitude::REGROUP, flags.contains(Flags::REASSOC));
        latitude.set(Latitude::CONTRACT, flags.contains(Flags::CONTRACT));
        latitude.set(Latitude::RECIPROCAL, flags.contains(Flags::ARCP));
        latitude.set(Latitude::ZERO_SIGN, flags.contains(Flags::NSZ));
        let has_bound = !data.notes.is_empty() && self.module.attachment(data.notes, "fpmath").is_some();
        latitude.set(Latitude::APPROXIMATE, flags.contains(Flags::AFN) || has_bound);
        // AMDGPU takes `afn` to allow its bare instructions, which flush denormal singles.
        use Intrinsic::{Exp, Exp2, Exp10, Log, Log2, Log10, Pow, Sqrt};
        let is_estimate = matches!(
            data.op,
            Op::Call | Op::Float(FloatOp::Div) | Op::Intrinsic(Sqrt | Pow | Exp | Exp2 | Exp10 | Log | Log2 | Log10)
        );
        if is_estimate
            && bits == 32
            && flags.contains(Flags::AFN)
            && self.rules.environment == passproof_ir::Environment::Amdgpu
        {
            latitude |= Latitude::DENORMALS;
        }
        latitude
    }

    fn shader_latitude(&self, data: &InstData, bits: u8) -> Latitude {
        let has_mode = |mode| {
            let is_width =
                |operands: &[Value]| operands.first().is_none_or(|width| width.literal() == Some(bits.into()));
            self.shader.is_some_and(|shader| shader.modes(mode).any(is_width))
        };
        let (is_vulkan, is_precise) = (self.has_vulkan_floats(), data.flags.contains(Flags::PRECISE));
        let mut latitude = match self.fast_math_mask(data, bits) {
            Some(mask) => fast_math_latitude(mask),
            None if is_vulkan => {
                let specials = if has_mode(ExecutionMode::SignedZeroInfNanPreserve) {
                    Latitude::empty()
                } else {
                    Latitude::ZERO_SIGN | Latitude::SPECIALS
                };
                specials | if is_precise { Latitude::empty() } else { Latitude::REWRITES }
            }
            None if is_precise || has_mode(ExecutionMode::ContractionOff) => Latitude::empty(),
            None => Latitude::CONTRACT,
        };
        // A mode for the whole entry point does not reach an instruction that has one of its own.
        latitude |= match self.module.notes.decoration_literal(data.notes, None, Decoration::FPRoundingMode) {
            Some(mode) => super::convert::numbered_rounding(mode.into()),
            None if has_mode(ExecutionMode::RoundingModeRTZ) => Latitude::TOWARD_ZERO,
            None if is_vulkan && !has_mode(ExecutionMode::RoundingModeRTE) => Latitude::ROUNDING,
            None => Latitude::empty(),
        };
        if has_mode(ExecutionMode::DenormFlushToZero) {
            latitude |= FLUSHES;
        } else if !has_mode(ExecutionMode::DenormPreserve) && (is_vulkan || bits < 64) {
            latitude |= Latitude::DENORMALS;
        }
        latitude.set(Latitude::HALF_PRECISION, data.flags.contains(Flags::RELAXED_PRECISION));
        // Neither environment rounds a division of singles correctly.
        latitude.set(Latitude::APPROXIMATE, is_vulkan || data.op == Op::Float(FloatOp::Div) && bits < 64);
        if is_vulkan { latitude | super::shader_math::assumed_latitude(data.op) } else { latitude }
    }

    /// The mask that the instruction states, or else its entry point for this width.
    fn fast_math_mask(&self, data: &InstData, bits: u8) -> Option<u32> {
        let module = self.module;
        let default = || {
            self.shader?.modes(ExecutionMode::FPFastMathDefault).find_map(|operands| match *operands {
                [Value::Type(ty), mask] if module.types.bits(ty) == u64::from(bits) => module.bits_of(mask),
                _ => None,
            })
        };
        module
            .notes
            .decoration_literal(data.notes, None, Decoration::FPFastMathMode)
            .or_else(|| Some(default()? as u32))
    }
}
