//! Which variables an entry point uses, and how it samples them. Vulkan wants both known before the shader runs.

use passproof_interp::image::Encoding;
use passproof_interp::reflection::image_type;
use passproof_ir::{Func, Global, Module, Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sampling {
    pub with_comparison: bool,
    pub without_comparison: bool,
    /// It is or meets an image that no device need filter.
    pub unfiltered: bool,
}

pub(super) struct Usage {
    /// In the order of the module.
    pub variables: Vec<Global>,
    pub sampling: FxHashMap<Global, Sampling>,
}

impl Usage {
    pub fn of(module: &Module, entry: Func) -> Usage {
        let (mut funcs, mut used, mut next) = (vec![entry], FxHashSet::default(), 0);
        while let Some(function) = funcs.get(next).map(|&func| &module[func]) {
            next += 1;
            for &operand in function
                .all_insts()
                .filter(|&inst| function[inst].op != Op::Debug)
                .flat_map(|inst| function.operands(inst))
            {
                match operand {
                    Value::Func(callee) if !funcs.contains(&callee) => funcs.push(callee),
                    Value::Global(global) => _ = used.insert(global),
                    _ => {}
                }
            }
        }
        let variables = module.globals().filter(|global| used.contains(global)).collect();
        Usage { variables, sampling: sampling(module, &funcs) }
    }
}

fn sampling(module: &Module, funcs: &[Func]) -> FxHashMap<Global, Sampling> {
    let (mut all, mut meetings) = (FxHashMap::<Global, Sampling>::default(), Vec::new());
    for (func, inst) in funcs.iter().flat_map(|&func| module[func].all_insts().map(move |inst| (func, inst))) {
        let (Op::Foreign(opcode), &[handle, ..]) = (module[func][inst].op, module[func].operands(inst)) else {
            continue;
        };
        let name = spirv::Op::from_u32(opcode.into()).map(|op| format!("{op:?}")).unwrap_or_default();
        if !name.starts_with("Image")
            || !name.ends_with("Lod") && !name.ends_with("Gather")
            || name == "ImageQuerySizeLod"
        {
            continue;
        }
        let (origins, compares) = (origins(module, funcs, (func, handle)), name.contains("Dref"));
        for &origin in &origins {
            let sampling = all.entry(origin).or_default();
            sampling.with_comparison |= compares;
            sampling.without_comparison |= !compares && name != "ImageQueryLod";
        }
        meetings.push(origins);
    }
    for origins in meetings {
        let is_unfiltered = |global: &Global| {
            let ty = module[*global].ty;
            let image = image_type(module, module.types.element(ty).unwrap_or(ty));
            image.is_ok_and(|image| image.channel != Encoding::Float || all[global].with_comparison)
        };
        if origins.iter().any(is_unfiltered) {
            origins.iter().for_each(|&origin| all.entry(origin).or_default().unfiltered = true);
        }
    }
    all
}

/// The variables that a handle may come from.
fn origins(module: &Module, funcs: &[Func], handle: (Func, Value)) -> Vec<Global> {
    let (mut pending, mut seen, mut found) = (vec![handle], FxHashSet::default(), Vec::new());
    while let Some((func, value)) = pending.pop() {
        if !seen.insert((func, value)) {
            continue;
        }
        match value {
            Value::Global(global) => found.push(global),
            Value::Inst(inst) => {
                let operands = module[func].operands(inst);
                let sources =
                    if matches!(module[func][inst].op, Op::Load | Op::AccessChain) { &operands[..1] } else { operands };
                let is_condition = |index: usize| index == 0 && module[func][inst].op == Op::Select;
                pending.extend(
                    sources.iter().enumerate().filter(|(index, _)| !is_condition(*index)).map(|(_, &it)| (func, it)),
                );
            }
            Value::Param(index) => {
                for (caller, inst) in
                    funcs.iter().flat_map(|&caller| module[caller].all_insts().map(move |inst| (caller, inst)))
                {
                    if let (Op::Call, [Value::Func(callee), arguments @ ..]) =
                        (module[caller][inst].op, module[caller].operands(inst))
                        && *callee == func
                    {
                        pending.extend(arguments.get(index as usize).map(|&argument| (caller, argument)));
                    }
                }
            }
            _ => {}
        }
    }
    found
}
