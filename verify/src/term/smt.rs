//! Terms as SMT-LIB text. One bit is `Bool`.

use std::fmt::Write;

use passproof_interp::primitive::{Conversion, FloatFn, Format, Test};
use rustc_hash::{FxHashMap, FxHashSet};

use super::float::Operation;
use super::{Float, Kind, Node, OPAQUE, Term, Terms, mask};

/// Leaving operations uninterpreted only adds behaviour, so what is unsatisfiable at one precision is at the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precision {
    /// Float arithmetic, wide multiplication and division are uninterpreted.
    Structure,
    /// Only float arithmetic is.
    Integers,
    Exact,
}

impl Precision {
    /// The least at which the node has its meaning.
    pub fn needed_by(terms: &Terms, node: &Node) -> Precision {
        let by_constant = || terms.value(node.args[1]).is_some();
        match node.kind {
            Kind::Float(float) if has_theory(float) => Precision::Exact,
            Kind::Mul if by_constant() => Precision::Structure,
            Kind::Mul | Kind::UDiv | Kind::SDiv | Kind::URem | Kind::SRem if node.width > 8 => Precision::Integers,
            Kind::Overflows(Test::UMulOverflows | Test::SMulOverflows) if !by_constant() => Precision::Integers,
            _ => Precision::Structure,
        }
    }
}

/// An opaque value is a number that names it. A query holds far fewer of them than there are numbers.
pub(super) fn sort_width(width: u32) -> u32 {
    if width == OPAQUE { 24 } else { width }
}

fn sort(width: u32) -> String {
    if width == 1 { "Bool".to_owned() } else { format!("(_ BitVec {})", sort_width(width)) }
}

fn literal(width: u32, value: u128) -> String {
    format!("(_ bv{value} {width})")
}

fn float_sort(width: u32) -> String {
    let precision = Format(width as u8).fraction_bits() + 1;
    format!("(_ to_fp {} {precision})", width - precision)
}

/// Whether the first two operands of an operation that may be left uninterpreted can change places.
fn commutes(kind: Kind) -> bool {
    use FloatFn::*;
    match kind {
        Kind::Float(Float { operation: Operation::Function(op), .. }) => {
            matches!(op, Add | Mul | Fma | MinNum | MaxNum | Minimum | Maximum)
        }
        _ => matches!(kind, Kind::Mul | Kind::Overflows(Test::UMulOverflows | Test::SMulOverflows)),
    }
}

fn has_theory(float: Float) -> bool {
    use FloatFn::*;
    let missing = matches!(float.operation, Operation::Function(Rem | Scale | Significand | Exponent));
    float.latitude.is_empty() && !missing
}

/// A query: is there a value for the free variables such that the formula holds, whatever the bound ones are?
pub struct Script {
    pub text: String,
    /// The variables and applications of functions, which make up a model, with the names of their values.
    pub unknowns: Vec<(Term, String, u32)>,
    pub uses_floats: bool,
    /// Of uninterpreted functions.
    pub applications: usize,
}

struct Printer<'a> {
    terms: &'a Terms,
    precision: Precision,
    /// Standard SMT-LIB lacks Z3's `fp.to_ieee_bv`.
    is_standard: bool,
    /// What the term that was printed last must satisfy, if it is only described by that.
    definition: Option<String>,
    declarations: String,
    applications: usize,
    functions: FxHashMap<(Kind, u32, [u32; 3]), usize>,
}

impl Script {
    pub fn new(
        terms: &Terms,
        formula: Term,
        bound: &FxHashSet<Term>,
        precision: Precision,
        is_standard: bool,
    ) -> Script {
        let mut printer = Printer {
            terms,
            precision,
            is_standard,
            definition: None,
            declarations: String::new(),
            applications: 0,
            functions: FxHashMap::default(),
        };
        let mut script = Script { text: String::new(), unknowns: Vec::new(), uses_floats: false, applications: 0 };
        let (mut dependent, mut binders) = (FxHashSet::default(), String::new());
        // Nested `let`s, which Z3 reads far faster than a definition for each term.
        let (mut lets, mut depth, mut named) = (String::new(), 0, String::new());
        for term in terms.cone(&[formula]) {
            let (node, name) = (&terms[term], printer.name(term));
            if bound.contains(&term) || node.operands().iter().any(|operand| dependent.contains(operand)) {
                dependent.insert(term);
            }
            let mut unknown = |printer: &mut Printer, name: String| {
                let _ = writeln!(printer.declarations, "(declare-const {name} {})", sort(node.width));
                script.unknowns.push((term, name, sort_width(node.width)));
            };
            match node.kind {
                Kind::Const => continue,
                Kind::Var(_) if bound.contains(&term) => _ = write!(binders, "({name} {})", sort(node.width)),
                Kind::Var(_) => unknown(&mut printer, name),
                kind => {
                    let _ = writeln!(lets, "(let (({name} {}))", printer.expression(node));
                    depth += 1;
                    if let Some(definition) = printer.definition.take() {
                        let _ = write!(named, " {definition}");
                    }
                    if matches!(kind, Kind::Apply(_) | Kind::Pair | Kind::Write) && !dependent.contains(&term) {
                        let _ = write!(named, " (= {name} v{name})");
                        unknown(&mut printer, format!("v{name}"));
                    }
                }
            }
            script.uses_floats |= precision == Precision::Exact && Precision::needed_by(terms, node) == precision;
        }
        let body = format!("{lets}(and {}{named} true){}", printer.name(formula), ")".repeat(depth));
        let body = if binders.is_empty() { body } else { format!("(forall ({binders})\n{body})") };
        script.applications = printer.applications;
        script.text = format!("{}(assert\n{body})\n", printer.declarations);
        script
    }
}

impl Printer<'_> {
    fn name(&self, term: Term) -> String {
        match (self.terms.value(term), self.terms.width(term)) {
            (Some(value), 1) => (value == 1).to_string(),
            (Some(value), width) => literal(width, value),
            (None, _) => format!("t{}", term.index()),
        }
    }

    fn vector(&self, term: Term) -> String {
        if self.terms.width(term) == 1 { format!("(ite {} #b1 #b0)", self.name(term)) } else { self.name(term) }
    }

    fn call(&self, function: &str, node: &Node, operand: fn(&Self, Term) -> String) -> String {
        let operands: Vec<_> = node.operands().iter().map(|&term| operand(self, term)).collect();
        if operands.is_empty() { function.to_owned() } else { format!("({function} {})", operands.join(" ")) }
    }

    fn uninterpreted(&mut self, node: &Node) -> String {
        let widths = node.args.map(|arg| if arg == Term::ABSENT { u32::MAX } else { self.terms.width(arg) });
        self.applications += 1;
        let next = self.functions.len();
        let number = *self.functions.entry((node.kind, node.width, widths)).or_insert(next);
        if number == next {
            let domain: Vec<_> = node.operands().iter().map(|&term| sort(self.terms.width(term))).collect();
            let (domain, range) = (domain.join(" "), sort(node.width));
            let _ = writeln!(self.declarations, "(declare-fun f{number} ({domain}) {range}) ; {:?}", node.kind);
        }
        let application = self.call(&format!("f{number}"), node, Self::name);
        // The order of the operands follows the age of their terms, which may be equal and yet differ between the sides.
        if commutes(node.kind) && self.terms.value(node.args[1]).is_none() {
            let swapped = Node { args: [node.args[1], node.args[0], node.args[2]], ..*node };
            self.definition =
                Some(format!("(= {application} {})", self.call(&format!("f{number}"), &swapped, Self::name)));
        }
        application
    }

    fn expression(&mut self, node: &Node) -> String {
        if Precision::needed_by(self.terms, node) > self.precision {
            return self.uninterpreted(node);
        }
        let (width, [a, b, _]) = (node.width, node.args);
        let function = match node.kind {
            Kind::Not if width == 1 => return self.call("not", node, Self::name),
            Kind::And if width == 1 => return self.call("and", node, Self::name),
            Kind::Xor if width == 1 => return self.call("xor", node, Self::name),
            Kind::Eq => return self.call("=", node, Self::name),
            Kind::Ite => return self.call("ite", node, Self::name),
            Kind::Ult => return self.call("bvult", node, Self::vector),
            Kind::Slt => return self.call("bvslt", node, Self::vector),
            Kind::Overflows(test) => return self.overflows(test, a, b),
            Kind::Float(float) if has_theory(float) => return self.float(float.operation, node),
            Kind::Not => "bvnot",
            Kind::And => "bvand",
            Kind::Or => "bvor",
            Kind::Xor => "bvxor",
            Kind::Add => "bvadd",
            Kind::Mul => "bvmul",
            Kind::UDiv => "bvudiv",
            Kind::SDiv => "bvsdiv",
            Kind::URem => "bvurem",
            Kind::SRem => "bvsrem",
            Kind::Shl => "bvshl",
            Kind::LShr => "bvlshr",
            Kind::AShr => "bvashr",
            Kind::Concat => "concat",
            Kind::Extract(low) => &format!("(_ extract {} {low})", low + width - 1),
            Kind::SExt => &format!("(_ sign_extend {})", width - self.terms.width(a)),
            _ => return self.uninterpreted(node),
        };
        of_width(width, self.call(function, node, Self::vector))
    }

    /// The operation overflows if it gives something else on wider operands.
    fn overflows(&self, test: Test, a: Term, b: Term) -> String {
        let (function, extend, room) = match test {
            Test::UAddOverflows => ("bvadd", "zero", 1),
            Test::SAddOverflows => ("bvadd", "sign", 1),
            Test::SSubOverflows => ("bvsub", "sign", 1),
            Test::UMulOverflows => ("bvmul", "zero", self.terms.width(a)),
            _ => ("bvmul", "sign", self.terms.width(a)),
        };
        let (a, b, wide) =
            (self.vector(a), self.vector(b), |value: &str| format!("((_ {extend}_extend {room}) {value})"));
        format!("(distinct ({function} {} {}) {})", wide(&a), wide(&b), wide(&format!("({function} {a} {b})")))
    }

    fn float(&mut self, operation: Operation, node: &Node) -> String {
        let (width, from) = (node.width, self.terms.width(node.args[0]));
        let number =
            |printer: &Self, term| format!("({} {})", float_sort(printer.terms.width(term)), printer.name(term));
        let function = match operation {
            Operation::Convert(Conversion::FloatToInt { signed }) => {
                return of_width(width, to_integer(&number(self, node.args[0]), from, width, signed));
            }
            Operation::Convert(Conversion::IntToFloat { signed }) => {
                let extend = if signed { "sign" } else { "zero" };
                let integer = format!("((_ {extend}_extend 1) {})", self.vector(node.args[0]));
                return self.bits_of(&format!("({} RNE {integer})", float_sort(width)), node);
            }
            Operation::Convert(Conversion::FloatToFloat) => &format!("{} RNE", float_sort(width)),
            Operation::Function(op) => match op {
                FloatFn::Add => "fp.add RNE",
                FloatFn::Mul => "fp.mul RNE",
                FloatFn::Div => "fp.div RNE",
                FloatFn::Fma => "fp.fma RNE",
                FloatFn::Sqrt => "fp.sqrt RNE",
                FloatFn::Floor => "fp.roundToIntegral RTN",
                FloatFn::Ceil => "fp.roundToIntegral RTP",
                FloatFn::Trunc => "fp.roundToIntegral RTZ",
                FloatFn::Round => "fp.roundToIntegral RNA",
                FloatFn::RoundEven => "fp.roundToIntegral RNE",
                FloatFn::Canonical => &format!("{} RNE", float_sort(width)),
                FloatFn::MinNum | FloatFn::MaxNum | FloatFn::Minimum | FloatFn::Maximum => "",
                _ => return self.uninterpreted(node),
            },
        };
        let free = self.uninterpreted(node);
        let signalling = node.operands().iter().map(|&operand| {
            let quiet = Format(from as u8).fraction_bits() - 1;
            format!(
                "(and (fp.isNaN {}) (= ((_ extract {quiet} {quiet}) {}) #b0))",
                number(self, operand),
                self.name(operand)
            )
        });
        let signalling = format!("(or {} false)", signalling.collect::<Vec<_>>().join(" "));
        let format = Format(width as u8);
        let (infinity, quiet) = (literal(width, format.infinity().into()), format.infinity() | format.quiet());
        let loud = format!("(bvor {free} {infinity})");
        let nan = format!(
            "(ite (and {signalling} (fp.isNaN ({} {loud}))) {loud} (bvor {free} {}))",
            float_sort(width),
            literal(width, quiet.into())
        );
        match operation {
            Operation::Function(op) if function.is_empty() => {
                let [a, b] = [0, 1].map(|at| self.name(node.args[at]));
                let [x, y] = [0, 1].map(|at| number(self, node.args[at]));
                let (first, zero) = match op {
                    FloatFn::MinNum | FloatFn::Minimum => ("fp.lt", "bvor"),
                    _ => ("fp.gt", "bvand"),
                };
                let choose = |tie| format!("(ite ({first} {x} {y}) {a} (ite ({first} {y} {x}) {b} {tie}))");
                if matches!(op, FloatFn::Minimum | FloatFn::Maximum) {
                    return format!(
                        "(ite (or (fp.isNaN {x}) (fp.isNaN {y})) {nan} {})",
                        choose(format!("({zero} {a} {b})"))
                    );
                }
                let ordered = choose(format!("(ite (= {free} {a}) {a} {b})"));
                format!(
                    "(ite {signalling} {free} (ite (fp.isNaN {x}) (ite (fp.isNaN {y}) {nan} {b}) (ite (fp.isNaN {y}) {a} {ordered})))"
                )
            }
            _ => {
                let result = self.call(function, node, number);
                format!("(ite (fp.isNaN {result}) {nan} {})", self.bits_of(&result, node))
            }
        }
    }

    /// The encoding of `number`, which is the result of `node`. It is unspecified for a NaN.
    fn bits_of(&mut self, number: &str, node: &Node) -> String {
        if !self.is_standard {
            return format!("(fp.to_ieee_bv {number})");
        }
        let bits = self.uninterpreted(node);
        self.definition = Some(format!("(or (fp.isNaN {number}) (= ({} {bits}) {number}))", float_sort(node.width)));
        bits
    }
}

fn of_width(width: u32, vector: String) -> String {
    if width == 1 { format!("(= {vector} #b1)") } else { vector }
}

/// Toward zero and saturating, with 0 for NaN.
fn to_integer(number: &str, from: u32, width: u32, signed: bool) -> String {
    let digits = width - u32::from(signed);
    let (most, least) = (literal(width, mask(digits)), literal(width, mask(width) & !mask(digits)));
    // A limit beyond the format's range becomes infinity, which is just what must saturate then.
    let limit = literal(from, Format(from as u8).encode(2f64.powi(digits as i32)).into());
    let limit = format!("({} {limit})", float_sort(from));
    let (floor, convert) = if signed {
        (format!("(fp.leq {number} (fp.neg {limit}))"), "sbv")
    } else {
        (format!("(fp.isNegative {number})"), "ubv")
    };
    let within = format!("((_ fp.to_{convert} {width}) RTZ {number})");
    format!(
        "(ite (fp.isNaN {number}) {} (ite (fp.geq {number} {limit}) {most} (ite {floor} {least} {within})))",
        literal(width, 0)
    )
}
