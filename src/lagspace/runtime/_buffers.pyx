"""A numpy memory handler (NEP 49) that gives one task's large arrays to the next.

The C library returns such blocks to the system, so each batch of replicates would fault its pages
in afresh, which costs over half as much again as its work. A handler holds only in the context
that sets it, and numpy's own still does the allocating.
"""

from cpython.pycapsule cimport PyCapsule_GetPointer, PyCapsule_New
from cpython.pythread cimport (
    NOWAIT_LOCK, PyThread_acquire_lock, PyThread_allocate_lock, PyThread_release_lock,
    PyThread_type_lock,
)
from libc.string cimport memmove, strcpy

cdef extern from "numpy/arrayobject.h":
    ctypedef struct PyDataMemAllocator:
        void* ctx
        void* (*malloc)(void*, size_t) noexcept nogil
        void* (*calloc)(void*, size_t, size_t) noexcept nogil
        void* (*realloc)(void*, void*, size_t) noexcept nogil
        void (*free)(void*, void*, size_t) noexcept nogil
    ctypedef struct PyDataMem_Handler:
        char name[127]
        unsigned char version
        PyDataMemAllocator allocator
    void* PyDataMem_DefaultHandler
    object PyDataMem_SetHandler(object handler)
    int _import_array() except -1

cdef enum:
    HEADER = 16  # bytes before each block, for its size: numpy's word for that is only a guess
    LEAST = 1 << 16  # the C library keeps smaller blocks itself
    MOST = 1 << 26  # bytes kept in all
    SLOTS = 64

_import_array()
cdef PyDataMemAllocator plain = (<PyDataMem_Handler*>PyCapsule_GetPointer(
    <object>PyDataMem_DefaultHandler, "mem_handler")).allocator
# Nobody waits for this lock, so a child forked while it is held can't hang.
cdef PyThread_type_lock lock = PyThread_allocate_lock()
cdef size_t* spare[SLOTS]  # oldest first
cdef int n_spare = 0
cdef size_t spare_bytes = 0


cdef void* labelled(void* block, size_t size) noexcept nogil:
    if block == NULL:
        return NULL
    (<size_t*>block)[0] = size
    return <char*>block + HEADER


cdef size_t* take(int slot) noexcept nogil:
    global n_spare, spare_bytes
    cdef size_t* block = spare[slot]
    n_spare, spare_bytes = n_spare - 1, spare_bytes - block[0]
    memmove(spare + slot, spare + slot + 1, (n_spare - slot) * sizeof(size_t*))
    return block


cdef void* allocate(void* _, size_t size) noexcept nogil:
    cdef size_t* block = NULL
    cdef int slot, best = -1
    if size >= LEAST and PyThread_acquire_lock(lock, NOWAIT_LOCK):
        for slot in range(n_spare):
            if size <= spare[slot][0] < 2 * size and (best < 0 or spare[slot][0] <= spare[best][0]):
                best = slot
        if best >= 0:
            block = take(best)
        PyThread_release_lock(lock)
    if block != NULL:
        return <char*>block + HEADER
    return labelled(plain.malloc(plain.ctx, HEADER + size), size)


cdef void* allocate_zeros(void* _, size_t count, size_t size) noexcept nogil:
    return labelled(plain.calloc(plain.ctx, HEADER + count * size, 1), count * size)


cdef void* resize(void* _, void* data, size_t size) noexcept nogil:
    cdef void* block = NULL if data == NULL else <char*>data - HEADER
    return labelled(plain.realloc(plain.ctx, block, HEADER + size), size)


cdef void release(void* _, void* data, size_t _size) noexcept nogil:
    global n_spare, spare_bytes
    if data == NULL:
        return
    cdef size_t* block = <size_t*>(<char*>data - HEADER)
    if not (LEAST <= block[0] <= MOST // 2 and PyThread_acquire_lock(lock, NOWAIT_LOCK)):
        discard(block)
        return
    while n_spare == SLOTS or spare_bytes + block[0] > MOST:
        discard(take(0))
    spare[n_spare] = block
    n_spare, spare_bytes = n_spare + 1, spare_bytes + block[0]
    PyThread_release_lock(lock)


cdef void discard(size_t* block) noexcept nogil:
    plain.free(plain.ctx, block, HEADER + block[0])


cdef PyDataMem_Handler handler
strcpy(handler.name, "lagspace")
handler.version = 1
handler.allocator = PyDataMemAllocator(NULL, allocate, allocate_zeros, resize, release)
REUSING = PyCapsule_New(&handler, "mem_handler", NULL)


def set_handler(capsule):
    """Allocate this context's arrays by a handler, and return the one before."""
    return PyDataMem_SetHandler(capsule)
