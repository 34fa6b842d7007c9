/* A UART driver: polled output, and input through a ring that an interrupt fills. */
#include <stdbool.h>
#include <stdint.h>

struct uart {
    volatile uint32_t status;
    volatile uint32_t data;
    volatile uint32_t divisor;
    volatile uint32_t control;
};

#define UART ((struct uart *)0x40011000u)
#define CLOCK_HZ 16000000ul
#define RING_SIZE 16

enum { HAS_BYTE = 1 << 5, HAS_ROOM = 1 << 7 };
enum { ENABLE = 1 << 0, INTERRUPT_ON_BYTE = 1 << 5 };

static uint8_t ring[RING_SIZE];
static volatile uint8_t head, tail;
static uint8_t dropped;

static uint8_t after(uint8_t position) {
    return (position + 1) % RING_SIZE;
}

/* The divisor may only change while the device is off. */
bool uart_start(uint32_t baud) {
    if (baud < 300 || baud > 1000000) return false;
    UART->control = 0;
    UART->divisor = CLOCK_HZ / baud;
    UART->control = ENABLE | INTERRUPT_ON_BYTE;
    return true;
}

void uart_put(uint8_t byte) {
    while (!(UART->status & HAS_ROOM)) {}
    UART->data = byte;
}

void uart_interrupt(void) {
    if (!(UART->status & HAS_BYTE)) return;
    uint8_t byte = UART->data, next = after(head);
    if (next == tail) {
        dropped++;
        return;
    }
    ring[next] = byte;
    head = next;
}

/* The next byte, or -1. */
int uart_get(void) {
    if (head == tail) return -1;
    uint8_t next = after(tail), byte = ring[next];
    __asm__ volatile("" ::: "memory");
    tail = next;
    return byte;
}

void echo_task(void) {
    for (;;) {
        int byte = uart_get();
        if (byte >= 0) uart_put(byte);
    }
}
