// Fetches a picture and draws its rows as they come. A view is {x, y, span, iterations}.
const sheet = document.getElementById('sheet');
const canvas = document.getElementById('picture');
const bands = document.getElementById('bands');
const context = canvas.getContext('2d');
const SHADE_BITS = 9;
const LABEL_HEIGHT = 17;

let drawn = null; // the view that the canvas holds
let owners = [];  // for each row, the share that it belongs to
const hues = new Map();

// The same for a device as long as the page lives. The golden angle keeps them apart.
export function hueOf(key) {
    if (!hues.has(key)) {
        hues.set(key, (150 + 137.5 * hues.size) % 360);
    }
    return hues.get(key);
}

// How the canvas lies in another view: its scale, and where its centre is, in widths.
function placeIn(view) {
    return {
        scale: drawn.span / view.span,
        right: (drawn.x - view.x) / view.span,
        down: (view.y - drawn.y) / view.span,
    };
}

// Moves what is there, for the length of a gesture.
export function preview(view) {
    const {scale, right, down} = placeIn(view);
    const width = sheet.clientWidth;
    sheet.style.transform = `translate(${right * width}px, ${down * width}px) scale(${scale})`;
}

// The old picture stands in until rows replace it.
function restart(view, width, height) {
    if (canvas.width !== width || canvas.height !== height) {
        Object.assign(canvas, {width, height});
    } else if (drawn) {
        const {scale, right, down} = placeIn(view);
        context.globalCompositeOperation = 'copy';
        context.drawImage(canvas, width * (right + (1 - scale) / 2),
                          width * down + height * (1 - scale) / 2, width * scale, height * scale);
    }
    drawn = view;
    owners = new Array(height);
    sheet.style.transform = '';
}

function paint({first, rows}, runs, palette) {
    const image = new ImageData(canvas.width, rows);
    const pixels = new Uint32Array(image.data.buffer);
    for (let i = 0, at = 0; i < runs.length; i++) {
        const color = palette[runs[i] & ((1 << SHADE_BITS) - 1)];
        for (const last = at + (runs[i] >> SHADE_BITS); at <= last; at++) {
            pixels[at] = color;
        }
    }
    context.putImageData(image, 0, first);
}

export function drawBands() {
    const made = [];
    const rowHeight = sheet.clientHeight / owners.length;
    for (let first = 0, end = 1; !bands.hidden && first < owners.length; first = end++) {
        const owner = owners[first];
        while (end < owners.length && owners[end] === owner) {
            end++;
        }
        if (owner) {
            const band = document.createElement('div');
            const height = (end - first) * rowHeight;
            band.className = height < LABEL_HEIGHT ? 'band thin' : 'band';
            band.style.top = `${first * rowHeight}px`;
            band.style.height = `${height}px`;
            band.style.setProperty('--hue', hueOf(owner.key));
            band.appendChild(document.createElement('span')).textContent = owner.label;
            made.push(band);
        }
    }
    bands.replaceChildren(...made);
}

// Each is two sizes, a header in JSON, and data.
async function* messagesOf(response) {
    const reader = response.body.getReader();
    const decoder = new TextDecoder();
    let bytes = new Uint8Array(0);
    for (let chunk; !(chunk = await reader.read()).done;) {
        const rest = bytes;
        bytes = new Uint8Array(rest.length + chunk.value.length);
        bytes.set(rest);
        bytes.set(chunk.value, rest.length);
        while (bytes.length >= 8) {
            const [headerSize, dataSize] = new Uint32Array(bytes.slice(0, 8).buffer);
            const start = 8 + headerSize, end = start + dataSize;
            if (bytes.length < end) {
                break;
            }
            const header = JSON.parse(decoder.decode(bytes.subarray(8, start)));
            yield {header, data: bytes.slice(start, end).buffer};
            bytes = bytes.subarray(end);
        }
    }
}

// Keeps `tally` up to date, and calls `changed` after each message. Throws if the picture fails.
export async function draw(view, tally, signal, changed) {
    const {width, height, shares, refusals} = tally;
    restart(view, width, height);
    changed();
    const query = new URLSearchParams({width, height, ...view});
    const response = await fetch(`picture?${query}`, {signal});
    if (!response.ok) {
        throw new Error(await response.text());
    }
    let palette = null;
    for await (const {header, data} of messagesOf(response)) {
        signal.throwIfAborted();
        if ('colors' in header) {
            palette = new Uint32Array(data);
        } else if ('rows' in header) {
            const key = `${header.node} ${header.device}`;
            if (!shares.has(key)) {
                shares.set(key, {key, label: `${header.name} · ${header.device}`, rows: 0});
            }
            paint(header, new Uint16Array(data), palette);
            owners.fill(shares.get(key), header.first, header.first + header.rows);
            shares.get(key).rows += header.rows;
            tally.rows += header.rows;
        } else if ('declined' in header) {
            refusals.set(header.node, header.declined);
        } else if ('error' in header) {
            throw new Error(`The picture failed: ${header.error}`);
        } else {
            tally.seconds = header.seconds;
        }
        changed();
    }
}
