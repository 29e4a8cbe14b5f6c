<?xml version="1.0" encoding="UTF-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
<url><loc>http://istanbul.test/</loc></url>
<url><loc>http://istanbul.test/fener.html</loc></url>
</urlset>
