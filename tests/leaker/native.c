// SPDX-License-Identifier: MIT
/* The native methods of Service.java; and with -DPYTHON, the module that service.py imports. */
#ifdef PYTHON
#include <Python.h>
#endif
#include <stdlib.h>
#include <string.h>

#define SESSION_BYTES 4000
#define SCRATCH_BYTES 32768

void Java_Service_leak(void);
void Java_Service_scratch(void);

static void *volatile latest;

__attribute__((noinline)) static void leak_session(void)
{
	latest = memset(malloc(SESSION_BYTES), 1, SESSION_BYTES);
}

void Java_Service_leak(void)
{
	leak_session();
}

void Java_Service_scratch(void)
{
	latest = memset(malloc(SCRATCH_BYTES), 2, SCRATCH_BYTES);
	free(latest);
}

#ifdef PYTHON
static PyObject *open_session(PyObject *module, PyObject *nothing)
{
	leak_session();
	Py_RETURN_NONE;
}

PyMODINIT_FUNC PyInit_native(void)
{
	static PyMethodDef methods[] = { { "open_session", open_session, METH_NOARGS }, { 0 } };
	static PyModuleDef module = { PyModuleDef_HEAD_INIT, "native", .m_methods = methods };

	return PyModule_Create(&module);
}
#endif
