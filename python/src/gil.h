// Letting other Python threads run.
#ifndef VECACT_PYTHON_GIL_H_
#define VECACT_PYTHON_GIL_H_

#include <Python.h>
#include <unistd.h>

namespace vecact::python {

class ReleasedGil {
 public:
  ReleasedGil() = default;
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;

  /// Once Python is exiting, it ends a daemon thread here by unwinding its stack, which would abort
  /// the process. Such a thread sleeps instead, as Python's own do from 3.14 on.
  ~ReleasedGil() {
    try {
      PyEval_RestoreThread(state_);
    } catch (...) {
      for (;;) pause();
    }
  }

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

template <class Function>
auto without_gil(const Function& function) {
  const ReleasedGil released;
  return function();
}

}  // namespace vecact::python

#endif  // VECACT_PYTHON_GIL_H_
