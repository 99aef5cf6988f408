//! The compact SSA representation that passproof uses for LLVM IR and SPIR-V.
//!
//! A [`Module`] owns interned [`Types`] and [`Consts`], globals and functions, all reached through `u32` handles.
//! One instruction of a source file is one [`Inst`], so that reading and then writing loses nothing. What the IR does
//! not model is carried in [`Notes`]. [`Module::edit`] changes a function, and [`validate()`] checks the result.
//!
//! ```
//! use passproof_ir::{Dialect, IntOp, Linkage, Module, Op, Type, Value, validate};
//!
//! let mut module = Module::new(Dialect::Llvm, Default::default());
//! let (name, ty) = (module.symbols.intern("double"), module.types.function(Type::I32, &[Type::I32], false));
//! let func = module.add_func(name, ty, Linkage::External);
//! let entry = module[func].append_block();
//!
//! let mut editor = module.edit(func);
//! let sum = editor.at_end(entry).int(IntOp::Add, Value::Param(0), Value::Param(0));
//! editor.emit(Op::Return, Type::VOID, &[sum]);
//! drop(editor);
//! assert_eq!(validate(&module), Ok(()));
//! ```

pub mod analysis;
mod attribute;
mod call;
mod constant;
mod dialect;
mod edit;
mod environment;
mod float;
mod function;
mod global;
mod handle;
mod intrinsic;
mod layout;
mod module;
mod note;
mod op;
mod pool;
mod shader;
mod symbol;
mod types;
mod validate;

pub use attribute::{Access, Attribute, MemoryEffects, Place};
pub use call::{Assembly, Bundle};
pub use constant::{ConstData, ConstKind, Consts, low_bits, sign_extend};
pub use cranelift_entity::{EntityRef, SecondaryMap};
pub use dialect::Dialect;
pub use edit::{Editor, Position};
pub use environment::{Environment, Rules};
pub use float::{FloatEncoding, float_bits, float_value};
pub use function::{BlockData, Function, InstData, Param, Unread};
pub use global::{GlobalData, Linkage};
pub use handle::{Block, Const, Func, Global, Inst, Note, Type, Value};
pub use intrinsic::Intrinsic;
pub use layout::{AddrSpace, Align, DataLayout, LayoutError};
pub use module::Module;
pub use note::{NoteData, NoteKind, Notes};
pub use op::{AtomicOp, CastOp, Flags, FloatOp, FloatPredicate, IntOp, IntPredicate, Op, Ordering};
pub use pool::List;
pub use shader::{EntryPoint, ExecutionMode, Shader};
pub use symbol::{Symbol, Symbols};
pub use types::{Contents, Leaf, MatrixLayout, Member, TypeKind, Types};
pub use validate::{Invalid, Problem, Site, validate};
