// What a C front end can emit. It is compiled, never run.
#include <stdarg.h>

typedef float float4 __attribute__((vector_size(16)));
typedef short short8 __attribute__((vector_size(16)));
struct node { struct node *next; int values[4]; struct { char tag; double weight; } inner; };
struct __attribute__((packed)) packed { char a; long b; unsigned bits : 3; };
union either { int number; float real; char bytes[8]; };

static const char *names[] = {"zero", "semi;colon \"quoted\" {brace", "\xff\xfe"};
struct node root = {&root, {1, 2, 3}, {'r', 0.5}};
int *second = &root.values[1];
long distance = (long)&root + 8;
_Thread_local int per_thread;
__attribute__((section(".mine"), used)) static int kept = 7;
__attribute__((address_space(1))) int elsewhere;
extern int sink(const void *, ...);
extern int maybe(void) __attribute__((weak));

int target(int x) { return x * 3 + per_thread; }
int other_name(int) __attribute__((alias("target")));
static void *resolver(void) { return (void *)target; }
int dispatched(int) __attribute__((ifunc("resolver")));
__attribute__((constructor)) static void start(void) { kept += sink(names[1]); }
int gr\u00fc\u00df(int x) __asm__("odd name;\xe9");
int gr\u00fc\u00df(int x) { return maybe ? maybe() : dispatched(x); }

int interpret(const unsigned char *code) {
  static void *table[] = {&&add, &&skip, &&end};
  int total = 0;
  goto *table[*code++];
add:
  total += *code++;
  goto *table[*code++];
skip:
  code += 2;
  goto *table[*code++];
end:
  return total;
}

int choose(int x, struct node *n) {
  switch (x) {
  case 1: case 2: return n->values[x];
  case 40: sink(n); // fall through
  case 41: return n->next->inner.tag;
  default: break;
  }
  for (; n; n = n->next)
    for (int i = 0; i < 4; i++)
      if (n->values[i] == x) return i;
  return -1;
}

int assembly(int x) {
  __asm__ volatile("addl $1, %0" : "+r"(x) : : "cc");
  __asm__ goto("testl %0, %0; jz %l1" : : "r"(x) : : zero);
  return x + elsewhere;
zero:
  return 0;
}

long atomics(_Atomic long *p, long *q) {
  long expected = __atomic_load_n(q, __ATOMIC_ACQUIRE);
  __atomic_compare_exchange_n(q, &expected, 5, 1, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED);
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
  __atomic_store_n(q, expected, __ATOMIC_RELEASE);
  *p += 2;
  return expected;
}

float4 vectors(float4 a, float4 b, short8 s, int i) {
  float4 mixed = __builtin_shufflevector(a * b, b, 0, 5, 2, 7);
  mixed[i] = (s >> 2)[3];
  return mixed + (float4){1, 2, 3, 4} + (float4)(s == 0);
}

long double numbers(__int128 wide, unsigned x, _Complex double z, union either e, struct packed p) {
  int sum;
  if (__builtin_add_overflow((int)x, e.number, &sum)) __builtin_trap();
  return wide / 3 + __builtin_clz(x) + __builtin_fabs(__real__(z * z)) + sum + p.bits + p.b + e.real;
}

struct node by_value(struct node n, int count, ...) {
  va_list rest;
  int scratch[count];
  va_start(rest, count);
  for (int i = 0; i < count; i++) scratch[i] = va_arg(rest, int);
  va_end(rest);
  sink(scratch, n.inner.weight);
  return n;
}

int forward(int x) { __attribute__((musttail)) return target(x + 1); }
