// Makes clang write much of LLVM's syntax: comdats, aliases, exceptions, atomics, odd types and vector code.
thread_local int per_thread = 3;
long double extended = 1.5;
const char *greeting = "h\xc3\xa9llo\xff";

struct Shape {
  virtual ~Shape() {}
  virtual int sides(int scale) { return scale * per_thread; }
  int flags : 3;
};
struct Big { double values[9]; };

extern "C" int triple(int x) { return x * 3; }
extern "C" int thrice(int) __attribute__((alias("triple")));

int guarded(Shape *shape) {
  try {
    Shape local;
    return shape->sides(thrice(2)) + local.sides(1);
  } catch (int code) {
    return code + extended;
  }
}

Big scaled(Big big, double by) {
  for (double &value : big.values) value *= by;
  return big;
}

static void add_positive(float *__restrict to, const float *__restrict from, int count) {
  for (int i = 0; i < count; i++)
    if (from[i] > 0) to[i] += from[i] * 0.1f;
}

int counted(float *to, float *from, int *count) {
  int expected = 1;
  __atomic_compare_exchange_n(count, &expected, 2, true, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED);
  add_positive(to, from, __atomic_fetch_add(count, 2, __ATOMIC_SEQ_CST));
  return expected;
}

__int128 squared(__int128 x) { return x * x; }

int sum(int count, ...) {
  __builtin_va_list list;
  __builtin_va_start(list, count);
  int total = 0;
  while (count--) total += __builtin_va_arg(list, int);
  __builtin_va_end(list);
  return total;
}

int jump(int where) {
  static void *targets[] = {&&first, &&second};
  goto *targets[where];
first:
  asm volatile("nop");
  return 1;
second:
  return 2;
}
