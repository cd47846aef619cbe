/* One line on standard error, whole even when threads and processes write at once. */
#pragma once

__attribute__((format(printf, 1, 2))) void log_line(const char *format, ...);
