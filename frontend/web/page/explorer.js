// Which view is on show: the address, the history, gestures, buttons and keys.
import {draw, drawBands, preview} from './picture.js';
import {drawTree, rounded, watchTree} from './tree.js';

const $ = id => document.getElementById(id);
const stage = $('stage');
const ZOOM = 3;
const WIDEST = 50;
const TAP_PIXELS = 8; // a press that moves less is no drag
const REST_MILLISECONDS = 120;

// The server's limits.
const MOST_PIXELS = 2 ** 24, LONGEST_SIDE = 16384, MOST_ITERATIONS = 1e6;

let view = null; // its `iterations` may be undefined, and then go by the depth
let tally = null;
let request = new AbortController();
let frame = 0, timer = 0;

const clamp = (number, low, high) => Math.min(Math.max(number, low), high);

function home() {
    return {x: -0.7, y: 0, span: Math.max(3, 2.6 * stage.clientWidth / stage.clientHeight)};
}

function pixelSize() {
    const {clientWidth: width, clientHeight: height} = stage;
    const scale = Math.min(devicePixelRatio, Math.sqrt(MOST_PIXELS / (width * height)),
                           LONGEST_SIDE / Math.max(width, height));
    return {width: Math.floor(width * scale) || 1, height: Math.floor(height * scale) || 1};
}

// Whether neighbouring pixels are closer than neighbouring doubles.
function isExhausted({x, y, span}) {
    const magnitude = 2 ** Math.floor(Math.log2(Math.max(Math.abs(x), Math.abs(y), 0.25)));
    return span / pixelSize().width < magnitude * Number.EPSILON;
}

function iterationsFor({span}) {
    const depth = Math.max(Math.log(3 / span) / Math.log(ZOOM), 0);
    return Math.min(1000 + 100 * Math.round(depth * depth / 4), MOST_ITERATIONS);
}

// What is wrong with a link is for the server to say.
function viewInAddress() {
    const fields = new URLSearchParams(location.hash.slice(1));
    const read = name => fields.get(name) ? Number(fields.get(name)) : undefined;
    const {x, y, span} = home();
    return {
        x: read('x') ?? x,
        y: read('y') ?? y,
        span: read('span') ?? span,
        iterations: read('iterations'),
    };
}

function addressOf({iterations, ...place}) {
    return `#${new URLSearchParams(iterations === undefined ? place : {...place, iterations})}`;
}

function showTally() {
    const {width, height, rows, seconds, failed} = tally;
    const time = seconds < 1 ? `${rounded(seconds * 1000)} ms` : `${rounded(seconds ?? 0)} s`;
    $('status').value = failed ? '' : `${width} × ${height}${seconds ? ` in ${time}` : '…'}`;
    $('progress').value = rows / height;
    $('progress').hidden = failed || Boolean(seconds);
    frame = 0;
    drawBands();
    drawTree(tally);
}

function showTallySoon() {
    frame ||= requestAnimationFrame(showTally);
}

function showView() {
    const zoom = home().span / view.span;
    const exhausted = isExhausted(view);
    $('zoom').value = `${zoom < 1e6 ? rounded(zoom) : zoom.toExponential(1)}×`;
    $('iterations').value = view.iterations ?? '';
    $('iterations').placeholder = `${iterationsFor(view)} (automatic)`;
    $('link').value = new URL(addressOf(view), location);
    $('back').disabled = !history.state?.hasPast;
    $('in').disabled = exhausted;
    $('notice').textContent =
        exhausted ? 'Doubles have run out: at this depth, neighbouring pixels are one number.' : '';
}

// Dropping the connection is what cancels the old picture.
async function render() {
    clearTimeout(timer);
    request.abort();
    const {signal} = request = new AbortController();
    tally = {...pixelSize(), rows: 0, shares: new Map(), refusals: new Map(), failed: false};
    tally.started = performance.now();
    showView();
    try {
        const iterations = view.iterations ?? iterationsFor(view);
        await draw({...view, iterations}, tally, signal, showTallySoon);
    } catch (error) {
        if (!signal.aborted) {
            tally.failed = true;
            $('notice').textContent =
                error instanceof TypeError ? 'The server does not answer.' : error.message;
            showTallySoon();
        }
    }
}

function go(next) {
    view = next;
    history.pushState({hasPast: true}, '', addressOf(view));
    render();
}

function goToAddress() {
    view = viewInAddress();
    render();
}

function whenAtRest(action) {
    clearTimeout(timer);
    timer = setTimeout(action, REST_MILLISECONDS);
}

// A place on the stage is {right, down} of its centre, in widths.
const CENTRE = {
    right: 0,
    down: 0
};

function placeOf({clientX, clientY}) {
    const {left, top, width, height} = stage.getBoundingClientRect();
    return {right: (clientX - left) / width - 0.5, down: (clientY - top - height / 2) / width};
}

// The view in which what is now at `from` is at `to`, and larger by `factor`.
function moved(from, to, factor) {
    const span = clamp(view.span / factor, isExhausted(view) ? view.span : 0, WIDEST);
    return {
        ...view,
        x: view.x + (from.right * view.span - to.right * span),
        y: view.y - (from.down * view.span - to.down * span),
        span,
    };
}

const zoom = (factor, at = CENTRE) => go(moved(at, CENTRE, factor));

// A held key is one step in the history.
function nudge(from, to, factor) {
    preview(view = moved(from, to, factor));
    whenAtRest(() => go(view));
}

const fingers = new Map();
let pressed = null; // the event that began a gesture, as long as that may be a tap

// The middle of the fingers, and how far the first is from there.
function grip() {
    const all = [...fingers.values()];
    const mean = axis => all.reduce((sum, place) => sum + place[axis], 0) / all.length;
    const right = mean('right'), down = mean('down');
    return {right, down, spread: Math.hypot(all[0].right - right, all[0].down - down)};
}

stage.onpointerdown = event => {
    if (event.button === 0) {
        stage.setPointerCapture(event.pointerId);
        pressed = fingers.size === 0 ? event : null;
        fingers.set(event.pointerId, placeOf(event));
    }
};

stage.onpointermove = event => {
    const isTap = pressed && Math.hypot(event.clientX - pressed.clientX,
                                        event.clientY - pressed.clientY) < TAP_PIXELS;
    if (fingers.has(event.pointerId) && !isTap) {
        pressed = null;
        const from = grip();
        fingers.set(event.pointerId, placeOf(event));
        const to = grip();
        preview(view = moved(from, to, from.spread && to.spread ? to.spread / from.spread : 1));
    }
};

stage.onpointerup = stage.onpointercancel = event => {
    if (!fingers.delete(event.pointerId) || fingers.size > 0) {
        return;
    }
    if (!pressed) {
        go(view);
    } else if (event.type === 'pointerup') {
        zoom(event.shiftKey ? 1 / ZOOM : ZOOM, placeOf(pressed));
    }
};

stage.addEventListener('wheel', event => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
    nudge(placeOf(event), placeOf(event), 2 ** clamp(-pixels / 200, -1, 1));
}, {passive: false});

$('back').onclick = () => history.back();
$('in').onclick = () => zoom(ZOOM);
$('out').onclick = () => zoom(1 / ZOOM);
$('home').onclick = () => go(home());
$('owners').onclick = () => {
    $('bands').hidden = !$('bands').hidden;
    $('owners').setAttribute('aria-pressed', !$('bands').hidden);
    drawBands();
};
$('link').onclick = ({target}) => target.select();
$('iterations').onchange = ({target}) => {
    if (target.reportValidity()) {
        go({...view, iterations: target.valueAsNumber || undefined});
    }
};

const BUTTONS = {
    Backspace: 'back',
    '+': 'in',
    '=': 'in',
    '-': 'out',
    '0': 'home',
    o: 'owners'
};
const ARROWS = {
    ArrowLeft: [-1, 0],
    ArrowRight: [1, 0],
    ArrowUp: [0, -1],
    ArrowDown: [0, 1]
};

onkeydown = event => {
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    if (event.target.matches('input') || event.ctrlKey || event.metaKey || event.altKey) {
        return;
    }
    if (key in ARROWS) {
        nudge({right: ARROWS[key][0] / 10, down: ARROWS[key][1] / 10}, CENTRE, 1);
    } else if (key in BUTTONS) {
        $(BUTTONS[key]).click();
    } else {
        return;
    }
    event.preventDefault();
};

onpopstate = goToAddress;
onresize = () => whenAtRest(() => {
    const {width, height} = pixelSize();
    if (width !== tally.width || height !== tally.height) {
        render();
    }
});

goToAddress();
watchTree();
