// What is wrong with a page as it is laid out now: a list of sentences.
() => {
  const found = [];
  const root = document.documentElement;
  if (root.scrollWidth > root.clientWidth) found.push(`scrolls sideways: ${root.scrollWidth}px`);

  const outside = (box, frame) =>
    box.left < frame.left - 1 || box.right > frame.right + 1 ||
    box.top < frame.top - 2 || box.bottom > frame.bottom + 2;
  // A line's box is taller than its letters, so lines may share a few pixels.
  const overlap = (a, b) =>
    Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 &&
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 4;

  for (const card of document.querySelectorAll(".card")) {
    const walker = document.createTreeWalker(card, NodeFilter.SHOW_TEXT);
    const placed = [];
    while (walker.nextNode()) {
      const text = walker.currentNode.data.trim(), holder = walker.currentNode.parentElement;
      if (!text || !holder.checkVisibility()) continue;
      const range = document.createRange();
      range.selectNodeContents(walker.currentNode);
      const boxes = [...range.getClientRects()].filter((box) => box.width);
      // Text must lie within its card, and within all that would clip it.
      for (let frame = holder; frame !== card.parentElement; frame = frame.parentElement) {
        const clips = frame === card || getComputedStyle(frame).overflow !== "visible";
        if (clips && boxes.some((box) => outside(box, frame.getBoundingClientRect()))) {
          found.push(`cut off: ${text}`);
          break;
        }
      }
      if (boxes.length > 1 && /^[-+\d.,%e]+$/.test(text)) found.push(`broken number: ${text}`);
      const under = placed.find(([, box]) => boxes.some((own) => overlap(own, box)));
      if (under) found.push(`overlap: ${text} | ${under[0]}`);
      placed.push(...boxes.map((box) => [text, box]));
    }
  }
  return found;
}
