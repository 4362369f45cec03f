// What a C++ front end can emit, for Itanium and for Windows. It needs no headers.
struct Error { int code; virtual ~Error(); };
struct Guard { Guard(); ~Guard(); int held; };
void may_throw(int);

struct Shape { virtual double area() const = 0; virtual ~Shape() {} };
struct Named { virtual const char *name() const { return "named"; } };
struct Square : Shape, Named {
  double side = 2;
  double area() const override { return side * side; }
  const char *name() const override { return "square"; }
};

template <typename T, int N> struct Stack {
  T items[N];
  int size = 0;
  static int made;
  void push(T item) { if (size == N) throw Error(); items[size++] = item; made++; }
};
template <typename T, int N> int Stack<T, N>::made = N;

enum class Mode : char { fast, careful };
namespace inner { inline int &counter() { static Guard guard; return guard.held; } }
using inner::counter;
Guard global_guard;

int attempt(int x, Mode mode, double (Shape::*measure)() const) {
  Guard outer;
  Stack<long, 3> stack;
  try {
    for (int i = 0; i < x; i++) {
      Guard each;
      stack.push([&] { may_throw(i); return i + counter(); }());
    }
  } catch (const Error &error) {
    return error.code;
  } catch (...) {
    if (mode == Mode::careful) throw;
  }
  Shape *shape = new Square;
  x += (shape->*measure)() + !!dynamic_cast<Named *>(shape);
  delete shape;
  return x;
}
