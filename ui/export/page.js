// Draws the ownership tree and sorts the tables. Names come from the target: set them only as textContent or title.
"use strict";

const NARROWEST = 0.004; // of the picture's width
const NARROWEST_LABELLED = 0.025;
const GROUP_SIZE = 200; // so the largest of a zoomed group is wide enough
const picture = document.getElementById("picture");
const detail = document.getElementById("detail");

// As human_size() writes the sizes in the tables.
function humanSize(bytes) {
	const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
	let unit = 0;
	for (; bytes >= (unit ? 999.95 : 1024); bytes /= 1024)
		unit++;
	return `${bytes.toFixed(unit ? 1 : 0)} ${units[unit]}`;
}

// Parents come first, and the first of all is the whole.
function readFrames() {
	const frames = [];
	for (const item of document.getElementById("frames").children) {
		const [index, count, shallow, retained] = item.dataset.frame.split(",").map(Number);
		const parent = frames[index];
		const depth = parent ? parent.depth + 1 : 0;
		const frame = {name: item.textContent, parent, depth, count, shallow, retained, children: []};
		parent?.children.push(frame);
		frames.push(frame);
	}
	return frames;
}

const [whole] = readFrames();

function describe(frame) {
	const share = whole.retained ? 100 * frame.retained / whole.retained : 0;
	const objects = `${frame.count.toLocaleString("en")} object${frame.count === 1 ? "" : "s"}`;
	const own = frame.count ? `; ${objects} of ${humanSize(frame.shallow)} in all` : "";
	return `${frame.name} retains ${humanSize(frame.retained)} (${share.toFixed(1)}%)${own}`;
}

// A type has one colour wherever it hangs.
function hueOf(frame) {
	let hash = 0;
	for (const character of frame.name.replace(/^\S*: /, ""))
		hash = (hash * 31 + character.codePointAt(0)) % 100003;
	return hash * 137 % 360;
}

function addBox(frame, depth, left, width) {
	const box = picture.appendChild(document.createElement("button"));
	box.textContent = width < NARROWEST_LABELLED ? "" : `${frame.name} \u00b7 ${humanSize(frame.retained)}`;
	box.title = describe(frame);
	box.style.cssText = `left: ${100 * left}%; width: ${100 * width}%; --depth: ${depth}; --hue: ${hueOf(frame)}`;
	box.classList.toggle("plain", !frame.parent || frame.name.startsWith("("));
	box.onclick = () => zoom(frame).focus({preventScroll: true});
	box.onmouseenter = box.onfocus = () => detail.textContent = box.title;
	return box;
}

// The children, with those of under `least` bytes in groups that open on a click.
function childrenToDraw(parent, least) {
	const drawn = parent.children.filter(child => child.retained >= least);
	const small = parent.children.filter(child => child.retained < least);
	while (small.length) {
		const children = small.splice(0, GROUP_SIZE);
		const retained = children.reduce((sum, child) => sum + child.retained, 0);
		const name = `(${children.length} smaller)`;
		drawn.push({name, parent, depth: parent.depth + 1, count: 0, retained, children});
	}
	return drawn.filter(child => child.retained >= least);
}

// Gives the frame the full width, and returns its box.
function zoom(top) {
	picture.replaceChildren();
	const topBox = addBox(top, top.depth, 0, 1);
	for (let above = top.parent; above; above = above.parent)
		addBox(above, above.depth, 0, 1).classList.add("above");
	const queue = [[top, top.depth, 0]];
	let rows = top.depth + 1;
	for (let [frame, depth, left] of queue) {
		for (const child of childrenToDraw(frame, NARROWEST * top.retained)) {
			const width = child.retained / top.retained;
			addBox(child, depth + 1, left, width);
			rows = depth + 2;
			if (frame.children.includes(child))
				queue.push([child, depth + 1, left]);
			left += width;
		}
	}
	picture.style.setProperty("--rows", rows);
	detail.textContent = topBox.title;
	return topBox;
}

function sortBy(heading) {
	const body = heading.closest("table").tBodies[0];
	const isNumber = heading.classList.contains("number");
	const before = heading.getAttribute("aria-sort");
	const descends = before ? before === "ascending" : isNumber;
	for (const other of heading.parentNode.cells)
		other.removeAttribute("aria-sort");
	heading.setAttribute("aria-sort", descends ? "descending" : "ascending");
	const keyOf = cell => isNumber ? Number(cell.dataset.n ?? -Infinity) : cell.textContent;
	const rows = Array.from(body.rows, row => ({row, key: keyOf(row.cells[heading.cellIndex])}));
	rows.sort((a, b) => ((a.key > b.key) - (a.key < b.key)) * (descends ? -1 : 1));
	body.replaceChildren(...rows.map(({row}) => row));
}

zoom(whole);
for (const heading of document.querySelectorAll("th"))
	heading.onclick = () => sortBy(heading);
