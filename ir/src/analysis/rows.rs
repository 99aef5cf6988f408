//! A list for each of many numbered things, in two vectors.

#[derive(Clone, Debug)]
pub(super) struct Rows<T> {
    /// Row `i` is `items[starts[i]..starts[i + 1]]`.
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T: Copy> Rows<T> {
    /// Groups `(row, item)` pairs by row, keeping their order.
    pub(super) fn group(rows: usize, pairs: &[(u32, T)]) -> Rows<T> {
        let mut starts = vec![0u32; rows + 1];
        for &(row, _) in pairs {
            starts[row as usize] += 1;
        }
        let mut end = 0;
        for start in &mut starts {
            end += *start;
            *start = end;
        }
        let mut items: Vec<T> = pairs.iter().map(|pair| pair.1).collect();
        for &(row, item) in pairs.iter().rev() {
            starts[row as usize] -= 1;
            items[starts[row as usize] as usize] = item;
        }
        Rows { starts, items }
    }

    /// Empty for a row past the last.
    #[inline]
    pub(super) fn row(&self, row: usize) -> &[T] {
        match self.starts.get(row..row + 2) {
            Some(&[start, end]) => &self.items[start as usize..end as usize],
            _ => &[],
        }
    }
}
