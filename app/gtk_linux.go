//go:build desktop

package main

/*
#cgo pkg-config: gtk+-3.0
#include <gtk/gtk.h>

typedef struct {
	GAsyncQueue *done;
	gchar *uris, *png;
	gsize size;
} Pasted;

static gboolean read_on_main_thread(gpointer data) {
	Pasted *pasted = data;
	GtkClipboard *clipboard = gtk_clipboard_get(GDK_SELECTION_CLIPBOARD);
	g_auto(GStrv) uris = gtk_clipboard_wait_for_uris(clipboard);
	if (uris) {
		pasted->uris = g_strjoinv("\n", uris);
	} else {
		g_autoptr(GdkPixbuf) image = gtk_clipboard_wait_for_image(clipboard);
		if (image) gdk_pixbuf_save_to_buffer(image, &pasted->png, &pasted->size, "png", NULL, NULL);
	}
	g_async_queue_push(pasted->done, pasted);
	return G_SOURCE_REMOVE;
}

static Pasted read_clipboard(void) {
	Pasted pasted = {g_async_queue_new()};
	g_idle_add(read_on_main_thread, &pasted);
	g_async_queue_pop(pasted.done);
	g_async_queue_unref(pasted.done);
	return pasted;
}

static gboolean stop_blinking(gpointer unused) {
	// Switching the blink off would have WebKit ask for sixty frames a second, so it is made endlessly slow.
	g_object_set(gtk_settings_get_default(), "gtk-cursor-blink", TRUE, "gtk-cursor-blink-time", G_MAXINT, NULL);
	return G_SOURCE_REMOVE;
}

static void steady_caret(void) { g_idle_add(stop_blinking, NULL); }
*/
import "C"

import (
	"net/url"
	"strings"
	"unsafe"

	"tokeny/internal/window"
)

// steadyCaret lets an idle window sleep: WebKitGTK repaints for every blink and, unlike GTK, never stops.
func steadyCaret() { C.steady_caret() }

// Pasted reads the clipboard through GTK, because WebKitGTK shows a page neither its files nor its image.
func (d *desktop) Pasted() (pasted window.Pasted) {
	read := C.read_clipboard()
	defer C.g_free(C.gpointer(read.uris))
	defer C.g_free(C.gpointer(read.png))
	for _, uri := range strings.Fields(C.GoString(read.uris)) {
		if parsed, err := url.Parse(uri); err == nil && parsed.Scheme == "file" {
			pasted.Paths = append(pasted.Paths, parsed.Path)
		}
	}
	pasted.Image = C.GoBytes(unsafe.Pointer(read.png), C.int(read.size))
	return pasted
}
