//! Slicing, joining and bitwise operations. Masks and shifts by constants become slices, so that packing a value into
//! a wider one and taking it out again leaves no trace.

use smallvec::{SmallVec, smallvec};

use super::{Kind, Node, Term, Terms, mask};

/// Parts of a value, lowest first.
pub(super) type Slices = SmallVec<[Term; 8]>;

/// A mask with more runs than this stays an operation.
const MAX_RUNS: u32 = 5;

/// How far a slice is pushed into nested selections.
const MAX_SELECTION_DEPTH: u32 = 3;

impl Terms {
    pub(super) fn slices(&self, mut term: Term) -> Slices {
        let mut slices = Slices::new();
        while let Node { kind: Kind::Concat, args: [high, low, _], .. } = self[term] {
            slices.push(high);
            term = low;
        }
        slices.push(term);
        slices.reverse();
        slices
    }

    pub fn extract(&mut self, term: Term, low: u32, width: u32) -> Term {
        self.extract_within(term, low, width, MAX_SELECTION_DEPTH)
    }

    fn extract_within(&mut self, term: Term, low: u32, width: u32, depth: u32) -> Term {
        let Node { kind, width: whole, args: [a, b, c] } = self[term];
        match kind {
            _ if width == whole => term,
            Kind::Undef(0) => self.undef(width),
            Kind::Extract(start) => self.extract_within(a, start + low, width, depth),
            Kind::Concat => {
                let split = self.width(b);
                if low + width <= split {
                    self.extract_within(b, low, width, depth)
                } else if low >= split {
                    self.extract_within(a, low - split, width, depth)
                } else {
                    let lower = self.extract_within(b, low, split - low, depth);
                    let upper = self.extract_within(a, 0, low + width - split, depth);
                    self.concat(&[lower, upper])
                }
            }
            Kind::SExt => {
                let start = low.min(self.width(a) - 1);
                let kept = self.extract_within(a, start, width.min(self.width(a) - start), depth);
                self.sext(kept, width)
            }
            Kind::Not => {
                let slice = self.extract_within(a, low, width, depth);
                self.not(slice)
            }
            Kind::Ite if depth > 0 && self.slices_an_arm(term, low, width) => {
                let [b, c] = [b, c].map(|arm| self.extract_within(arm, low, width, depth - 1));
                self.ite(a, b, c)
            }
            _ => self.node(Kind::Extract(low), width, &[term]),
        }
    }

    /// Whether the slice of a selection is better taken of its arms.
    fn slices_an_arm(&self, selection: Term, low: u32, width: u32) -> bool {
        let arms = [1, 2].map(|arm| self[self[selection].args[arm]].kind);
        // Taking only zeros off a clamped value would lose its range.
        let loses_bits = low > 0 || self.facts(selection).max > mask(width);
        arms.contains(&Kind::Concat) || arms == [Kind::Const; 2] || (arms.contains(&Kind::Const) && loses_bits)
    }

    /// The parts side by side, the first lowest.
    pub fn concat(&mut self, parts: &[Term]) -> Term {
        let mut slices = Slices::new();
        for &part in parts {
            for slice in self.slices(part) {
                match slices.last().and_then(|&below| self.rejoined(below, slice)) {
                    Some(joined) => {
                        slices.pop();
                        slices.extend(self.slices(joined));
                    }
                    None => slices.push(slice),
                }
            }
        }
        let stack = |low, high| self.node(Kind::Concat, self.width(low) + self.width(high), &[high, low]);
        slices.into_iter().reduce(stack).expect("a value has at least one part")
    }

    /// Two neighbouring slices as one, if they are one.
    pub fn rejoined(&mut self, low: Term, high: Term) -> Option<Term> {
        let (below, above) = (self[low], self[high]);
        let width = below.width + above.width;
        match (below.kind, above.kind) {
            _ if width > 128 => None,
            (Kind::Const, Kind::Const) => {
                Some(self.constant(width, self.value(high)? << below.width | self.value(low)?))
            }
            (Kind::Extract(start), Kind::Extract(next)) if below.args == above.args && next == start + below.width => {
                Some(self.extract_within(below.args[0], start, width, 0))
            }
            (Kind::Ite, Kind::Ite) if below.args[0] == above.args[0] => {
                let [a, b] = [1, 2].map(|arm| (below.args[arm], above.args[arm]));
                // Only the second arm may go on into a chain, which keeps this linear.
                let a = (self[a.0].kind != Kind::Ite).then(|| self.rejoined(a.0, a.1))??;
                self.rejoined(b.0, b.1).map(|b| self.ite(below.args[0], a, b))
            }
            (Kind::Not, Kind::Not) => self.rejoined(below.args[0], above.args[0]).map(|joined| self.not(joined)),
            _ => None,
        }
    }

    /// Widened with zeros, or cut down.
    pub fn resize(&mut self, term: Term, width: u32) -> Term {
        if width <= self.width(term) {
            return self.extract(term, 0, width);
        }
        let zeros = self.constant(width - self.width(term), 0);
        self.concat(&[term, zeros])
    }

    /// Widened with its sign, or cut down.
    pub fn sext(&mut self, term: Term, width: u32) -> Term {
        if width <= self.width(term) || self.is_non_negative(term) {
            return self.resize(term, width);
        }
        let inner = if self[term].kind == Kind::SExt { self[term].args[0] } else { term };
        self.node(Kind::SExt, width, &[inner])
    }

    pub fn sign(&mut self, term: Term) -> Term {
        self.extract(term, self.width(term) - 1, 1)
    }

    pub fn shift(&mut self, kind: Kind, term: Term, amount: Term) -> Term {
        let width = self.width(term);
        let kind = if kind == Kind::AShr && self.is_non_negative(term) { Kind::LShr } else { kind };
        match self.value(amount) {
            Some(amount) => self.shift_by(kind, term, amount.min(width.into()) as u32),
            None if self.value(term) == Some(0) => term,
            None => self.node(kind, width, &[term, amount]),
        }
    }

    pub(super) fn shift_by(&mut self, kind: Kind, term: Term, amount: u32) -> Term {
        let width = self.width(term);
        if kind == Kind::AShr {
            let amount = amount.min(width - 1);
            let kept = self.extract(term, amount, width - amount);
            return self.sext(kept, width);
        }
        if amount == 0 {
            return term;
        }
        if kind == Kind::Shl && amount < width && self.summands(term) > 1 {
            return self.sum(&[(term, 1 << amount)]);
        }
        let zeros = self.constant(amount, 0);
        if amount == width {
            return zeros;
        }
        let kept = self.extract(term, if kind == Kind::Shl { 0 } else { amount }, width - amount);
        self.concat(&if kind == Kind::Shl { [zeros, kept] } else { [kept, zeros] })
    }

    pub fn not(&mut self, term: Term) -> Term {
        match self[term] {
            Node { kind: Kind::Not, args, .. } => args[0],
            Node { width, .. } => self.node(Kind::Not, width, &[term]),
        }
    }

    pub fn and(&mut self, a: Term, b: Term) -> Term {
        if self.width(a) == 1 { self.both(a, b) } else { self.bitwise(Kind::And, a, b) }
    }

    pub fn or(&mut self, a: Term, b: Term) -> Term {
        if self.width(a) == 1 { self.either(a, b) } else { self.bitwise(Kind::Or, a, b) }
    }

    pub fn xor(&mut self, a: Term, b: Term) -> Term {
        let (a, b) = self.ordered(a, b);
        let flipped = |this: &mut Terms, a, b| {
            let plain = this.xor(a, b);
            this.not(plain)
        };
        match (self[a].kind, self[b].kind) {
            _ if a == b => self.constant_like(a, 0),
            _ if self.value(b) == Some(mask(self.width(a))) => self.not(a),
            (Kind::Not, _) => flipped(self, self[a].args[0], b),
            (_, Kind::Not) => flipped(self, a, self[b].args[0]),
            _ => {
                let (result, width) = (self.bitwise(Kind::Xor, a, b), self.width(a));
                if self.value(b) == Some(1 << (width - 1)) && self.is_non_negative(a) && a < result {
                    self.negated_positives.insert(result, a);
                }
                result
            }
        }
    }

    fn bitwise(&mut self, kind: Kind, a: Term, b: Term) -> Term {
        let (a, b) = self.ordered(a, b);
        if a == b {
            return a;
        }
        if let Some(sliced) = self.sliced(kind, a, b) {
            return sliced;
        }
        let Node { kind: inner, width, args: [x, y, _] } = self[a];
        if let Some((narrow_a, narrow_b)) = self.narrowed(a, b) {
            let (narrow, extends_sign) =
                (self.build(kind, self.width(narrow_a), &[narrow_a, narrow_b]), inner == Kind::SExt);
            return if extends_sign { self.sext(narrow, width) } else { self.resize(narrow, width) };
        }
        if inner == kind && self.value(y).is_some() && self.value(b).is_some() {
            let constant = self.node(kind, width, &[y, b]);
            return self.build(kind, width, &[x, constant]);
        }
        self.node(kind, width, &[a, b])
    }

    /// The operation as slices of its operands, if at each bit one of them is known to decide which counts.
    pub(super) fn sliced(&mut self, kind: Kind, a: Term, b: Term) -> Option<Term> {
        let (width, x, y) = (self.width(a), *self.facts(a), *self.facts(b));
        let (gives_a, gives_b) = match kind {
            Kind::And => (y.ones | x.zeros, x.ones | y.zeros),
            Kind::Or => (y.zeros | x.ones, x.zeros | y.ones),
            _ => (y.zeros, x.zeros),
        };
        if gives_a | gives_b != mask(width) {
            return None;
        }
        let mut runs: SmallVec<[_; 8]> = smallvec![];
        let mut low = 0;
        while low < width {
            let (of_a, of_b) = ((gives_a >> low).trailing_ones(), (gives_b >> low).trailing_ones());
            runs.push((if of_a >= of_b { a } else { b }, low, of_a.max(of_b)));
            low += of_a.max(of_b);
        }
        if runs.len() as u32 > MAX_RUNS {
            return None;
        }
        let parts: Slices = runs.into_iter().map(|(from, low, length)| self.extract(from, low, length)).collect();
        Some(self.concat(&parts))
    }
}
