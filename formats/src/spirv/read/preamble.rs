//! What a module says about itself, and its entry points.

use passproof_ir::{EntryPoint, ExecutionMode, Value};
use spirv::Op as Opcode;

use super::{Reader, Result};
use crate::ErrorKind;
use crate::spirv::binary::Instruction;

impl<'w> Reader<'w> {
    pub(super) fn preamble(&mut self, instruction: &Instruction<'w>) -> Result<()> {
        self.operands(instruction)?;
        let shader = &mut self.module.shader;
        match (instruction.opcode(), &self.values[..]) {
            (Some(Opcode::Capability), &[Value::Literal(capability)]) => shader.capabilities.push(capability),
            (Some(Opcode::Extension), &[Value::Text(name)]) => shader.extensions.push(name),
            (Some(Opcode::MemoryModel), &[Value::Literal(addressing), Value::Literal(memory)]) => {
                (shader.addressing_model, shader.memory_model) = (addressing, memory);
                self.has_memory_model = true;
            }
            _ => return Err(instruction.malformed()),
        }
        Ok(())
    }

    /// Reads `OpEntryPoint` and `OpExecutionMode`. A mode belongs to every entry point of its function.
    pub(super) fn entry_points(&mut self) -> Result<()> {
        let mut entries_of = vec![Vec::new(); self.module.func_bound()];
        for instruction in &std::mem::take(&mut self.entry_instructions) {
            self.operands(instruction)?;
            let entry_points = &mut self.module.shader.entry_points;
            match self.values[..] {
                [Value::Literal(stage), Value::Func(func), Value::Text(name), ref interface @ ..] => {
                    let global = |&value| if let Value::Global(global) = value { Some(global) } else { None };
                    let interface = interface.iter().map(global).collect::<Option<_>>();
                    let interface =
                        interface.ok_or_else(|| instruction.invalid("its interface is not all variables"))?;
                    entries_of[func.as_u32() as usize].push(entry_points.len());
                    entry_points.push(EntryPoint { stage, func, name, interface, modes: Vec::new() });
                }
                [Value::Func(func), Value::Literal(mode), ref operands @ ..] => {
                    let entries = &entries_of[func.as_u32() as usize];
                    if entries.is_empty() {
                        return Err(instruction.invalid("its function is not an entry point"));
                    }
                    let too_many = || instruction.error(ErrorKind::Limit, "too many entry points share these modes");
                    let copied = (entries.len() - 1) * self.values.len();
                    self.copy_budget = self.copy_budget.checked_sub(copied).ok_or_else(too_many)?;
                    for &entry in entries {
                        entry_points[entry].modes.push(ExecutionMode { mode, operands: operands.to_vec() });
                    }
                }
                _ => return Err(instruction.invalid("it does not name a function")),
            }
        }
        Ok(())
    }
}
