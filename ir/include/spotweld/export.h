#pragma once

/// Marks what libspotweld exports. Everything else in it is hidden.
#define SPOTWELD_API __attribute__((visibility("default")))
